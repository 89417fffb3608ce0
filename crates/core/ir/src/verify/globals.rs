//! Functions, variables, aliases and indirect functions, apart from bodies.

use super::Verifier;
use super::operations::Size;
use crate::*;

/// How many aliases may lie between an alias and its object.
const MAX_ALIAS_CHAIN: usize = 256;

impl Verifier<'_> {
    pub(super) fn global(&mut self, module: &Module, global: Global) {
        let data = &self.context.globals[global];
        let result = linkage(data).and_then(|()| match &data.kind {
            GlobalKind::Function(function) => self.function(data, function),
            GlobalKind::Variable(variable) => self.variable(data, variable),
            &GlobalKind::Alias(target) => self.alias(data, target),
            &GlobalKind::IndirectFunction(resolver) => self.indirect_function(resolver),
        });
        if let Err(error) = result.and_then(|()| self.global_debug_attachments(data)) {
            let is_placed = data.position != Position::UNKNOWN;
            let note = || format!("in {}", data.display_name());
            self.errors.push(if is_placed {
                error.or_at(data.position)
            } else {
                error.with_note(data.position, note())
            });
        }
        if let (Some(function), Some(body)) = (data.as_function(), &module.bodies[global]) {
            self.body(global, function, body);
        }
    }

    fn function(&mut self, data: &GlobalData, function: &Function) -> Result<()> {
        let (context, signature) = (self.context, self.context.signature(data.ty));
        require!(
            !matches!(data.linkage, Linkage::Common | Linkage::Appending),
            "a function cannot be `{}`",
            data.linkage
        );
        require!(function.defined || function.personality.is_none(), "only a definition has a personality");
        self.attribute_list(
            function.attributes,
            signature.result,
            &signature.parameters,
            0..signature.parameters.len(),
        )?;
        for constant in [function.personality, function.prefix, function.prologue].into_iter().flatten() {
            self.constant(constant)?;
        }
        if let Some(intrinsic) = function.intrinsic {
            require!(!function.defined, "a name that starts with `llvm.` is an intrinsic's, and cannot be defined");
            let wrong = |why| Error::unplaced(format!("this is not the signature of {}: {why}", intrinsic.name()));
            return intrinsic.check_type(context, data.ty).map_err(wrong);
        }
        for &ty in signature.parameters.iter().chain([&signature.result]) {
            let is_special = matches!(ty, Type::METADATA | Type::TOKEN | Type::X86_AMX);
            require!(!is_special, "only an intrinsic can take or give a value of type {}", self.show(ty));
        }
        for attributes in
            context.attribute_list_data(function.attributes).parameters.iter().map(|&it| context.attributes(it))
        {
            for kind in [AttributeKind::ImmArg, AttributeKind::ElementType] {
                require!(!attributes.has(kind), "only an intrinsic's parameter can be `{kind}`");
            }
            require!(
                !attributes.has(AttributeKind::StructRet) || signature.result == Type::VOID,
                "a function with an `sret` parameter returns void"
            );
        }
        require!(
            !context.function_attributes(function.attributes).has(AttributeKind::Builtin),
            "only a call can be `builtin`"
        );
        let is_fixed = matches!(function.convention, Convention::FAST | Convention::COLD);
        require!(!(is_fixed && signature.variadic), "a `fastcc` or `coldcc` function cannot be variadic");
        Ok(())
    }

    fn variable(&mut self, data: &GlobalData, variable: &Variable) -> Result<()> {
        let context = self.context;
        let is_special = matches!(data.ty, Type::TOKEN | Type::LABEL | Type::METADATA | Type::X86_AMX);
        require!(
            !is_special && self.size(data.ty) != Size::Scalable,
            "a global cannot have type {}",
            self.show(data.ty)
        );
        let element =
            if let TypeKind::Array { element, .. } = context.type_kind(data.ty) { Some(element) } else { None };
        require!(data.linkage != Linkage::Appending || element.is_some(), "only an array can be `appending`");
        super::attributes::strings(context.attributes(variable.attributes))?;
        let Some(initialiser) = variable.initialiser else { return Ok(()) };
        let found = self.constant(initialiser)?;
        self.expect_type("the initialiser", found, data.ty)?;
        self.sized(data.ty, "defined")?;
        let is_blank = context.is_zero(initialiser) && !variable.constant && data.comdat.is_none();
        require!(
            data.linkage != Linkage::Common || is_blank,
            "a `common` global is zero, not constant, and in no comdat"
        );
        let (fits, elements) = match data.name() {
            b"llvm.used" | b"llvm.compiler.used" => (element.is_some_and(Type::is_pointer), "pointers"),
            b"llvm.global_ctors" | b"llvm.global_dtors" => {
                let fields = element.and_then(|element| context.as_struct(element)).map(StructType::fields);
                let fits =
                    matches!(fields, Some(&[Type::I32, function, data]) if function.is_pointer() && data.is_pointer());
                (fits, "{ i32, ptr, ptr }")
            }
            _ => return Ok(()),
        };
        require!(
            fits && data.linkage == Linkage::Appending,
            "{} is an `appending` array of {elements}",
            data.display_name()
        );
        Ok(())
    }

    /// The function or variable that an address lies in; `None` if it is computed from no global.
    fn object(&self, mut address: Constant) -> Result<Option<&GlobalData>> {
        let mut chain = Vec::new();
        for _ in 0..MAX_ALIAS_CHAIN {
            chain.push(address);
            address = match self.context.constant_kind(address) {
                ConstantKind::Expression(expression) => expression.operands[0],
                ConstantKind::Global(global) => match &self.context.globals[global] {
                    data @ &GlobalData { kind: GlobalKind::Alias(target), .. } => {
                        require!(
                            !data.linkage.is_interposable(),
                            "{} may be replaced when linking, so nothing can alias it",
                            data.display_name()
                        );
                        target
                    }
                    data => return Ok(Some(data)),
                },
                _ => return Ok(None),
            };
        }
        require!(!chain.contains(&address), "these aliases form a cycle");
        Err(Error::unsupported(format!("these aliases form a chain past the limit of {MAX_ALIAS_CHAIN}")))
    }

    fn alias(&mut self, data: &GlobalData, target: Constant) -> Result<()> {
        let is_allowed = !matches!(data.linkage, Linkage::Common | Linkage::Appending | Linkage::ExternWeak);
        require!(is_allowed, "an alias cannot be `{}`", data.linkage);
        let found = self.constant(target)?;
        self.expect_type("the target", found, Type::pointer(data.address_space))?;
        let Some(object) = self.object(target)? else { return Ok(()) };
        let is_elsewhere = |data: &GlobalData| data.linkage == Linkage::AvailableExternally;
        let is_defined = !object.is_declaration() && is_elsewhere(object) == is_elsewhere(data);
        require!(is_defined, "an alias needs its target, {}, to be defined in this module", object.display_name());
        Ok(())
    }

    fn indirect_function(&mut self, resolver: Constant) -> Result<()> {
        self.constant(resolver)?;
        let function =
            self.object(resolver)?.filter(|data| data.as_function().is_some_and(|function| function.defined));
        let gives_pointer = function.is_some_and(|function| self.context.signature(function.ty).result.is_pointer());
        require!(gives_pointer, "a resolver is a function that is defined in this module and returns a pointer");
        Ok(())
    }
}

fn linkage(data: &GlobalData) -> Result<()> {
    let linkage = data.linkage;
    if data.is_declaration() {
        require!(matches!(linkage, Linkage::External | Linkage::ExternWeak), "a declaration cannot be `{linkage}`");
        require!(data.comdat.is_none(), "a declaration cannot be in a comdat");
    } else {
        require!(linkage != Linkage::ExternWeak, "a definition cannot be `extern_weak`");
        let is_imported = data.dll_storage == Some(DllStorage::Import);
        require!(!is_imported || linkage == Linkage::AvailableExternally, "a definition cannot be `dllimport`");
    }
    let is_plain = data.visibility == Visibility::Default && data.dll_storage.is_none();
    require!(!linkage.is_local() || is_plain, "a global that is `{linkage}` has no visibility or DLL storage");
    Ok(())
}
