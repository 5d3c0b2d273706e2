//! Git's storage is writable by name, and nothing that names a program is.

use pinfold_policy::git::{Control, GitOp, Guard, Objection, OwnBranch, Ruling};
use pinfold_policy::{Guarantee, Level, RealPath, Response, Settings};
use proptest::prelude::*;
use proptest::sample::select;

use crate::evaluator::Subject::File;
use crate::mac::{APP, Mac, WORKTREE, confine, paths};

const GIT: &str = "/Users/me/code/app/.git";
const SHARED: &str = "\
    objects/ab objects/ab/tmp_obj_Xy12ab objects/ab/0123abcd objects/pack/tmp_pack_Xy12ab objects/pack/pack-1.idx \
    objects/info/commit-graph.lock objects/maintenance.lock objects/tmp_objdir-incoming-Xy12ab/ab/0123 \
    refs/heads/topic/a.lock refs/stash logs/refs/heads/main packed-refs packed-refs.lock packed-refs.new shallow.lock \
    rr-cache/0123/preimage info/exclude gc.pid.lock lfs/objects/ab reftable/tables.list.lock";
const PER_WORKTREE: &str = "\
    HEAD HEAD.lock index index.lock index.stash.12.lock COMMIT_EDITMSG .COMMIT_EDITMSG.swp ORIG_HEAD.lock FETCH_HEAD \
    AUTO_MERGE.lock logs/HEAD rebase-merge/git-rebase-todo sequencer/todo refs/bisect/bad info/sparse-checkout.lock";
const STEERING: &str = "\
    config config.lock config.worktree commondir gitdir hooks hooks/pre-commit info info/attributes objects \
    objects/info objects/info/alternates modules modules/new/config worktrees worktrees/new/commondir remotes/origin";

fn below(folder: &str, names: &str) -> Vec<String> {
    names.split_ascii_whitespace().map(|name| format!("{folder}/{name}")).collect()
}

#[test]
fn a_checkout_and_its_submodule_have_their_storage_and_nothing_that_steers_git() {
    let seatbelt = confine(APP, Settings::default()).seatbelt;
    for git_dir in [GIT, &format!("{GIT}/modules/lib")] {
        for path in [below(git_dir, SHARED), below(git_dir, PER_WORKTREE)].concat() {
            assert!(seatbelt.writes(&path) && seatbelt.renames(&path), "{path}");
        }
        for path in [below(git_dir, STEERING), below(git_dir, &STEERING.to_uppercase()), vec![git_dir.into()]]
            .concat()
        {
            assert!(seatbelt.reads(&path) && !seatbelt.writes(&path) && !seatbelt.renames(&path), "{path}");
        }
    }
    assert!(!seatbelt.writes(&format!("{APP}/lib/.git")) && !seatbelt.renames(&format!("{APP}/lib")));
}

#[test]
fn a_linked_worktree_has_the_shared_storage_and_only_its_own_state() {
    let seatbelt = confine(WORKTREE, Settings::default()).seatbelt;
    let (own, other) = (format!("{GIT}/worktrees/fix"), format!("{GIT}/worktrees/other"));
    for path in [below(GIT, SHARED), below(&own, PER_WORKTREE)].concat() {
        assert!(seatbelt.writes(&path) && seatbelt.renames(&path), "{path}");
    }
    let pointers = vec![format!("{WORKTREE}/.git"), own.clone()];
    let closed =
        [below(GIT, STEERING), below(&own, STEERING), below(GIT, PER_WORKTREE), below(&other, PER_WORKTREE)];
    for path in closed.concat().into_iter().chain(pointers) {
        assert!(seatbelt.reads(&path) && !seatbelt.writes(&path) && !seatbelt.renames(&path), "{path}");
    }
    assert!(!seatbelt.reads(&format!("{APP}/.env")));
}

#[test]
fn a_task_has_its_own_branch_and_loose_objects_and_says_what_that_leaves_open() {
    let mut mac = Mac::new();
    mac.task = Some(OwnBranch { git_dir: RealPath::assume(GIT), name: "team/a+b".into() });
    let task = mac.confine(WORKTREE, &Settings::default()).unwrap();
    let own = "refs/heads/team/a+b refs/heads/team/a+b.lock logs/refs/heads/team/a+b packed-refs.lock objects/ab \
               objects/ab/tmp_obj_Xy12ab objects/ab/0123abcd";
    for path in [below(GIT, own), below(&format!("{GIT}/worktrees/fix"), PER_WORKTREE)].concat() {
        assert!(task.seatbelt.writes(&path) && task.seatbelt.renames(&path), "{path}");
    }
    let others = "refs/heads/main refs/heads/team refs/heads/team/aab refs/heads/team/a+b2 refs/stash refs/tags/v1 \
                  logs/refs/heads/main packed-refs packed-refs.new shallow objects/pack objects/pack/pack-1.idx \
                  objects/info/commit-graph";
    let plain = confine(WORKTREE, Settings::default()).seatbelt;
    for path in below(GIT, others) {
        assert!(
            plain.writes(&path) && !task.seatbelt.writes(&path) && !task.seatbelt.renames(&path),
            "{path}"
        );
    }
    assert!(task.policy.guarantees.shortfalls().iter().any(|(reason, _)| reason.contains("loose objects")));

    mac.add(&format!("{GIT}/config"), pinfold_policy::Kind::File, "[extensions]\nrefStorage = reftable\n");
    let tables = mac.confine(WORKTREE, &Settings::default()).unwrap().policy;
    assert!(tables.guarantees.shortfalls().iter().any(|(reason, _)| reason.contains("other branches")));
}

#[test]
fn a_hidden_worktree_does_not_look_deleted() {
    let (seatbelt, pointer) = (confine(WORKTREE, Settings::default()).seatbelt, "/Users/me/code/other/.git");
    assert!(seatbelt.allows("file-read-metadata", File(pointer)) && !seatbelt.reads(pointer));
}

#[test]
fn flags_outrank_gits_names() {
    let writes = |flags, name| confine(APP, flags).seatbelt.writes(&format!("{GIT}/{name}"));
    assert!(writes(Settings::default(), "refs/tags/v1"));
    assert!(!writes(Settings { protect: paths([".git/refs/tags"]), ..Settings::default() }, "refs/tags/v1"));
    assert!(!writes(Settings { read_only: Some(true), ..Settings::default() }, "refs/tags/v1"));
    assert!(writes(Settings { write: paths([".git/hooks"]), ..Settings::default() }, "hooks/pre-commit"));
}

#[test]
fn contents_are_left_to_the_check_at_exit_and_the_guarantee_says_so() {
    let policy = confine(WORKTREE, Settings::default()).policy;
    assert_eq!(policy.guarantees.level(Guarantee::Git), Level::Partial);
    let head = RealPath::assume(format!("{GIT}/worktrees/fix/HEAD"));
    assert!(
        policy
            .watches
            .iter()
            .any(|watch| watch.path == head && watch.response == Response::Restore(Control::Head))
    );
    let bounds = policy.watches.iter().find_map(|watch| match &watch.response {
        Response::Disarm(bounds) => Some(bounds),
        _ => None,
    });
    let is_checked = |name| bounds.unwrap().is_unguarded(&RealPath::assume(GIT).child(name));
    assert!(is_checked("worktrees/fix/rebase-merge/git-rebase-todo") && is_checked("refs/heads/main"));
    // The user may change these during a run.
    assert!(!is_checked("config") && !is_checked("hooks/pre-commit") && !is_checked("worktrees/other/HEAD"));
}

#[test]
fn no_name_is_writable_that_the_git_filter_refuses() {
    let words = [SHARED, PER_WORKTREE, STEERING].join(" ");
    let names: Vec<_> = words.split([' ', '/']).map(str::to_owned).collect();
    let whole: Vec<_> = words.split(' ').map(str::to_owned).collect();
    let inner = prop_oneof![
        prop::collection::vec(select(names), 1..4).prop_map(|names| names.join("/")),
        select(whole)
    ];
    let git_dirs = select(&["", "worktrees/fix/", "worktrees/other/", "modules/lib/"][..]);
    let path = (git_dirs, inner).prop_map(|(git_dir, inner)| format!("{git_dir}{inner}"));
    for project in [APP, WORKTREE] {
        let run = confine(project, Settings::default());
        let guard = Guard::new(run.policy.git_scopes[0].clone(), run.policy.grants.clone(), Mac::new());
        proptest!(crate::seeded(1500), |(path in &path)| {
            // A folder can be renamed into place with any names in it, so a nested git dir is left to the survey.
            let is_refused = [GitOp::Create { is_exclusive: true }, GitOp::MakeFolder]
                .iter()
                .all(|op| matches!(guard.decide(path.as_ref(), *op), Ruling::Refuse(why) if why != Objection::NestedGitDir));
            let is_writable = run.seatbelt.writes(&format!("{GIT}/{path}"));
            prop_assert!(!(is_refused && is_writable), "in {}", project);
        });
    }
}
