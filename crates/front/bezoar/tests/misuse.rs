//! However the builder is used, the outcome is a working module or an error.

use bezoar::{Cast, Comparison, Level, Module, Operator, Type};

const TYPES: [Type; 6] = [Type::I1, Type::I8, Type::I64, Type::I128, Type::Double, Type::Pointer];

#[test]
fn random_calls_never_panic() {
    let (mut random, mut compiled) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..2000 {
        let mut module = Module::new("random").unwrap();
        let function = module.declare("f", None, &[Type::I64, Type::Pointer]).unwrap();
        let defined = module.define(function, |builder| {
            let mut values = vec![builder.parameter(0), builder.parameter(random.usize(..3))];
            for _ in 0..random.usize(..4) {
                let [a, b] = [0; 2].map(|_| values[random.usize(..values.len())]);
                let ty = random.choice(TYPES).unwrap();
                values.extend(match random.u8(..10) {
                    0 => Some(builder.integer(ty, 3)),
                    1 => Some(builder.binary(random.choice([Operator::Shl, Operator::FAdd]).unwrap(), a, b)),
                    2 => Some(builder.compare(Comparison::ULt, a, b)),
                    3 => Some(builder.cast(random.choice([Cast::Trunc, Cast::BitCast]).unwrap(), a, ty)),
                    4 => Some(builder.load(ty, a)),
                    5 => Some(builder.offset(a, b)),
                    6 => Some(builder.allocate(ty, random.u32(..3))),
                    7 => builder.call(function, &[a, b][..random.usize(1..3)]),
                    8 => {
                        let next = builder.new_block();
                        builder.branch(a, next, next);
                        builder.switch_to(next);
                        None
                    }
                    _ => {
                        builder.store(a, b);
                        None
                    }
                });
            }
            builder.ret(None);
        });
        assert!(module.to_string().contains("@f("));
        if defined.is_ok() && module.optimise(Level::O2).is_ok() {
            module.into_object(Level::O2).unwrap();
            compiled += 1;
        }
    }
    assert!(compiled > 200, "{compiled}");
}

#[test]
fn handles_stay_with_their_owners() {
    let (mut first, mut second) = (Module::new("first").unwrap(), Module::new("second").unwrap());
    let [one, other] = ["one", "other"].map(|name| first.declare(name, Some(Type::I8), &[Type::I8]).unwrap());
    assert!(second.define(one, |builder| builder.unreachable()).is_err());
    let stray = first.define(one, |builder| (builder.parameter(0), builder.unreachable()).0).unwrap();
    let error = first.define(other, |builder| builder.ret(Some(stray))).unwrap_err();
    assert_eq!(error.to_string(), "in `@other`, a value belongs to another function");
}

#[test]
fn values_can_go_to_other_threads() {
    fn shared<T: Send + Sync>() {}
    _ = [shared::<Module>, shared::<bezoar::Jit>, shared::<bezoar::Error>, shared::<bezoar::Outcome>];
}
