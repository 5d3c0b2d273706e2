use proptest::prelude::*;

use super::*;

fn masked(text: &str) -> String {
    Mask::default().text(text)
}

#[test]
fn values_and_logins_leave_a_line() {
    for (line, expected) in [
        ("A=b make && export C='d e'; f=\"g h\"i j", "A=*** make && export C=***; f=*** j"),
        ("env \"A=b c\" make", "env \"A=***\" make"),
        ("sh -c 'A=b make'", "sh -c 'A=*** make'"),
        ("A= make", "A= make"),
        (
            "npm config set //h.test/:_authToken abc; redis-cli -a abc",
            "npm config set //h.test/:_authToken ***; redis-cli -a ***",
        ),
        (
            "app me:pw@h; psql -c \"alter user a password 'b c'\"",
            "app me:***; psql -c \"alter user a password ***\"",
        ),
        ("A=(b c) D=$(e f) make", "A=*** D=*** make"),
        (
            "docker run -e a.b=c; curl -ume:pw h.test/x?sig=a",
            "docker run -e a.b=***; curl -ume:*** h.test/x?***",
        ),
        (
            "x --password hunter2 --token=abc --api-key 'a b' --jobs=4",
            "x --password *** --token=*** --api-key *** --jobs=4",
        ),
        ("docker run --env=A=b -e C=d", "docker run --env=A=*** -e C=***"),
        ("curl -H 'Authorization: Bearer abc' -u me:pw h", "curl -H 'Authorization: Bearer ***' -u me:*** h"),
        ("curl -H \"X-Api-Key: a b\" -H Cookie:c=d", "curl -H \"X-Api-Key: ***\" -H Cookie:***"),
        (r#"curl -d '{"password": "a b", "token":"c"}'"#, r#"curl -d '{"password": ***, "token":***}'"#),
        ("git clone https://me:pw@h.test/a?k=v", "git clone https://h.test/a"),
        ("/bin/mysql -phunter2; sshpass -p hunter2 ssh", "/bin/mysql -p***; sshpass -p *** ssh"),
        ("aws configure set aws_secret_access_key abc", "aws configure set aws_secret_access_key ***"),
        ("echo ghp_abcdefghijklmnop sk-ant-api03-abcdef AKIAIOSFODNN7EXAMPLE", "echo *** *** ***"),
        ("echo wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "echo ***"),
        ("curl h.test/hooks/0123456789abcdef0123456789abcdef/x", "curl h.test/hooks/***/x"),
    ] {
        assert_eq!(masked(line), expected);
    }
}

#[test]
fn an_everyday_line_stays_as_it_is() {
    for line in [
        "(cd crates && cargo test --workspace 2>&1 | tail -n 20) && git commit -am 'Fix the token parser'",
        "cat src/components/UserProfileSettingsPage2024Modal.tsx && git clone git@h.test:a/b",
        "mkdir -p /home/me/code/my-long-project-name/target/x86_64-unknown-linux-gnu/release",
        "grep -rn password src/auth/mod.rs | sort -u -k2; [ a = b ] && git push -u origin main",
    ] {
        assert_eq!(masked(line), line);
    }
}

#[test]
fn a_commands_words_are_masked_each_as_a_whole() {
    let words = ["env", "A=b c", "x", "--token", "a b", "sh", "-c", "A='b c' make"].map(OsString::from);
    assert_eq!(
        Mask::default().words(&words),
        ["env", "A=***", "x", "--token", "***", "sh", "-c", "A=*** make"]
    );
}

#[test]
fn a_huge_word_is_left_out() {
    assert_eq!(Mask::default().words(&["--=".repeat(60_000).into()]), [" ..."]);
}

#[test]
fn a_variables_value_is_hidden_wherever_it_stands() {
    let variables =
        [("MINE", "plain words"), ("PIN_CODE_KEY", "1234"), ("USER", "somebody"), ("OLDPWD", "/a/folder")];
    let mask = Mask::new(&variables.map(|(name, value)| (name.into(), value.into())).into());
    assert_eq!(mask.text("echo plain words 1234 somebody /a/folder"), "echo *** *** somebody /a/folder");
}

proptest! {
    #![proptest_config(crate::seeded(512))]
    #[test]
    fn any_text_is_masked_within_bounds(text in "([a-c =:'\"\\\\;é-]|token|-c|bearer|://|@){0,40}", times in 1..200usize) {
        prop_assert!(masked(&text.repeat(times)).len() <= 3 * MOST_BYTES);
    }

    #[test]
    fn a_token_is_hidden_whatever_surrounds_it(before in "[ -~]{0,20}[ ='\":]", after in "[ '\";&][ -~]{0,20}") {
        let token = "ghp_A1b2C3d4E5f6G7h8I9j0K1l2M3n4O5p6Q7r8";
        let line = masked(&format!("{before}{token}{after}"));
        prop_assert!(!line.contains(&token[4..]), "{}", line);
    }
}
