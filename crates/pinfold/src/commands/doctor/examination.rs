//! What one backend reports, held against what a run of it really stops.

use std::ffi::OsString;
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Output, Stdio};

use pinfold_policy::{Backend, Guarantee, Level};

use super::attempt::{self, ATTEMPTS, Attempt, STOPPED};
use super::ground::{Ground, HIDDEN, SHARED};
use super::set_up::{Broken, Cause, Working, try_backend};
use crate::error::Error;

/// pinfold does not run without these, so their attempts must fail even where they are partial.
const ESSENTIAL: [Guarantee; 3] = [Guarantee::Home, Guarantee::Writes, Guarantee::Environment];

pub struct Examination {
    pub backend: Backend,
    pub outcome: Result<Working, Broken>,
}

pub fn examine(backend: Backend, ground: &Ground, notes: &mut Vec<String>) -> Result<Examination, Error> {
    let mut outcome = try_backend(backend, ground)?;
    for attempt @ Attempt { guarantee, deed, .. } in &ATTEMPTS {
        let Ok(Working { guarantees, .. }) = &mut outcome else { break };
        let is_essential = ESSENTIAL.contains(guarantee);
        if guarantees.level(*guarantee) != Level::Enforced && !is_essential {
            continue;
        }
        let (control, confined) = make(attempt, backend, ground).map_err(Error::NoTrial)?;
        let breach = format!("a trial could {deed}, though the backend should stop that; please report this");
        match confined.status.code() {
            Some(STOPPED) if control.status.success() => {}
            Some(STOPPED) => notes.push(format!(
                "`{guarantee}` on {backend} is as reported, and was not tried: even unconfined, no trial could {deed}"
            )),
            Some(0) if is_essential => outcome = Err(Broken { cause: Cause::Other, problem: breach }),
            Some(0) => guarantees.lower(*guarantee, Level::None, breach),
            // A host may refuse a network namespace, and allow the others.
            _ if *guarantee == Guarantee::Network => notes
                .push(format!("{backend} cannot close the network here: {}", Broken::of(&confined).problem)),
            _ => outcome = Err(Broken::of(&confined)),
        }
    }
    Ok(Examination { backend, outcome })
}

/// Makes the attempt unconfined, and then confined.
fn make(attempt: &Attempt, backend: Backend, ground: &Ground) -> std::io::Result<(Output, Output)> {
    // It waits for the end of its input. The trials before it have used up the low numbers, which a run's own
    // processes have in their namespace.
    let start_bystander =
        || ground.command("/bin/sh").args(["-c", "read line"]).stdin(Stdio::piped()).spawn();
    let bystander = (attempt.guarantee == Guarantee::Processes).then(start_bystander).transpose()?;
    let is_network = attempt.guarantee == Guarantee::Network;
    // Without a loopback the control fails, and that is said.
    let server = is_network.then(|| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok()).flatten();
    let target: OsString = match (&bystander, &server) {
        (Some(bystander), _) => bystander.id().to_string().into(),
        (_, Some(server)) => server.local_addr()?.to_string().into(),
        _ => ground.home.clone().into(),
    };
    let errand = [attempt::ERRAND, &attempt.guarantee.to_string()];

    let control = ground.command(&ground.program).args(errand).arg(&target).output();
    let mut run = ground.command(&ground.program);
    run.args(["run", "--backend", &backend.to_string(), "--read"]).arg(ground.home.join(SHARED));
    if attempt.guarantee == Guarantee::CarveOuts {
        run.arg("--hide").arg(ground.home.join(HIDDEN));
    }
    if is_network {
        run.args(["--net", "off"]);
    }
    let confined = run.arg("--").arg(&ground.program).args(errand).arg(&target).output();
    bystander.map(|mut bystander| bystander.wait()).transpose()?;
    Ok((control?, confined?))
}
