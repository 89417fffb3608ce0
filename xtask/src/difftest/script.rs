//! Runs commands in a temporary folder, and remembers them for whoever wants to repeat them.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;
use wait_timeout::ChildExt;

const TIME_LIMIT: Duration = Duration::from_secs(20);
const MAX_MESSAGE_LINES: usize = 12;

pub struct Script {
    folder: TempDir,
    /// As a shell takes them.
    pub commands: Vec<String>,
    /// What the last command wrote to standard error.
    pub messages: String,
}

impl Script {
    pub fn new(inputs: &[(&str, String)]) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        inputs.iter().try_for_each(|(name, text)| fs::write(folder.path().join(name), text))?;
        Ok(Self { folder, commands: Vec::new(), messages: String::new() })
    }

    /// What the program prints, if it succeeds. No argument holds a space.
    pub fn run(&mut self, program: &str, arguments: &str) -> Result<String> {
        self.commands.push(format!("{} {arguments}", shlex::try_quote(program)?).trim_end().into());
        let [printed, messages] = ["stdout", "stderr"].map(|name| self.folder.path().join(name));
        let mut command = Command::new(program);
        command.args(arguments.split_whitespace()).current_dir(&self.folder);
        command.stdin(Stdio::null()).stdout(File::create(&printed)?).stderr(File::create(&messages)?);
        let mut child = command.spawn().with_context(|| format!("cannot run `{program}`"))?;
        let Some(status) = child.wait_timeout(TIME_LIMIT)? else {
            child.kill()?;
            child.wait()?;
            bail!("no end after {} seconds", TIME_LIMIT.as_secs());
        };
        self.messages = String::from_utf8_lossy(&fs::read(messages)?).into_owned();
        let shown: Vec<&str> = self.messages.lines().take(MAX_MESSAGE_LINES).collect();
        ensure!(status.success(), "{status}\n{}", shown.join("\n"));
        Ok(String::from_utf8_lossy(&fs::read(printed)?).into_owned())
    }
}
