//! Files as people save them give what a clean one gives, or a message that names the cause.

use serde_json::{Value, json};

use crate::harness::{Desk, Ran, SPAM};

fn decide(desk: &Desk, name: &str, contents: &[u8], flags: &str) -> Ran {
    desk.write(name, contents);
    desk.run(&format!(
        "decide spam.toml --input {name} --json --dry-run {flags}"
    ))
}

fn texts(desk: &Desk, name: &str, contents: &str) -> Value {
    decide(desk, name, contents.as_bytes(), "")
        .exits(0)
        .each("input")
}

#[test]
fn every_way_of_saving_gives_the_same_texts() {
    let desk = Desk::new();
    let clean = json!(["café, \"now\"", "two\nlines"]);
    let csv = "id,text\n1,\"café, \"\"now\"\"\"\n2,\"two\nlines\"\n";
    let (one, two) = (
        r#"{"text": "café, \"now\""}"#,
        r#"{" Text": "two\nlines", "id": 2}"#,
    );
    let semicolons = csv
        .replace("id,", "id;")
        .replace("1,", "1;")
        .replace("2,", "2;");
    let files = [
        ("clean.csv", csv.to_owned()),
        (
            "windows.CSV",
            format!("\u{feff}{}", csv.replace('\n', "\r\n")),
        ),
        ("mac.csv", csv.replace('\n', "\r")),
        ("semicolons.csv", format!("sep=;\n{semicolons}")),
        ("tabs.txt", semicolons.replace(';', "\t")),
        (
            "title.csv",
            format!("Tickets, by week\n\nExported today,\n{csv}\n,\n"),
        ),
        (
            "spaces.csv",
            csv.replace("id,text", " ID , Text ").replace("1,", "1, "),
        ),
        (
            "preamble.csv",
            format!("Report,Open\nSort by,Text\n\n{csv}"),
        ),
        ("joined.csv", csv.replace("\n2,", "\nid,text\n2,")),
        ("column.csv", "text\ncafé, \"now\"\n\n\"two\nlines\"".into()),
        ("rows.jsonl", format!("\u{feff}{one}\r\n\r\n{two}")),
        ("lines.json", format!("{one}\n{two}\n")),
        ("list.json", format!("[\n{one},\n{two}\n]")),
        (
            "wrapped.json",
            format!("{{\n\"count\": 2, \"tickets\": [{one}, {two}]}}"),
        ),
        ("texts.json", clean.to_string()),
        ("unnamed", format!("{one}\n{two}\n")),
    ];
    for (name, contents) in files {
        assert_eq!(texts(&desk, name, &contents), clean, "{name}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{csv}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let latin: Vec<u8> = csv.chars().map(|c| c as u8).collect();
    let workbook = include_bytes!("files/tickets.xlsx");
    for ran in [
        decide(&desk, "unicode.txt", &utf16, ""),
        decide(&desk, "legacy.csv", &latin, "--encoding windows-1252"),
        decide(&desk, "tickets.xlsx", workbook, ""),
    ] {
        assert_eq!(ran.exits(0).each("input"), clean);
    }
}

#[test]
fn a_workbook_keeps_its_numbers_and_dates() {
    let desk = Desk::new();
    desk.write("tickets.xlsx", include_bytes!("files/tickets.xlsx"));
    let ran = desk
        .run("decide spam.toml --input tickets.xlsx --format jsonl")
        .exits(0);
    assert_eq!(ran.each("Id"), json!([1, 2]));
    assert_eq!(
        ran.each("Opened"),
        json!(["2026-03-01", "2026-03-02 09:30:00"])
    );
    desk.run("decide spam.toml --input tickets.xlsx --sheet tikets")
        .exits(2)
        .says("did you mean `Tickets`?");
}

#[test]
fn quotes_in_a_text_stay_in_it() {
    let desk = Desk::new();
    assert_eq!(
        texts(&desk, "a.csv", "text,id\n\"No\" she said,1\n5\" disk,2\n"),
        json!(["\"No\" she said", "5\" disk"])
    );
    assert_eq!(
        texts(
            &desk,
            "a.tsv",
            "text\tid\n\"open\t1\nshut\"er\t2\n\"last\t3\n"
        ),
        json!(["\"open", "shut\"er", "\"last"])
    );
    assert_eq!(
        texts(
            &desk,
            "b.tsv",
            "id\ttext\n1\t\"open\n2\tplain\n3\tsize 5\"\n4\t\"two\nlines\"\n"
        ),
        json!(["\"open", "plain", "size 5\"", "two\nlines"])
    );
}

#[test]
fn what_is_ambiguous_is_refused_by_name() {
    let desk = Desk::new();
    for (name, contents, message) in [
        (
            "stray.csv",
            "id,text\n\n1,\"a\nb\"\n2,\"open\n3,\"shut\"\n",
            "row 4 (line 5): a quote opens",
        ),
        (
            "cut.csv",
            "id,text\r\n1,a\r\n2,\"never clo",
            "row 3: a quote opens",
        ),
        (
            "twice.csv",
            "text,text\na,b\n",
            "columns 1 and 2 are both called `text`",
        ),
        (
            "channel.csv",
            "message,channel\nhi,text\nyo,mail\n",
            "the columns are `message`, `channel`",
        ),
        (
            "headless.csv",
            "hello\nthere\n",
            "there is no column `text`",
        ),
        ("empty.csv", "\n", "it is empty"),
        (
            "keys.jsonl",
            "{\"body\": \"a\"}\n",
            "the columns are `body`",
        ),
        ("cut.json", "[{\"text\": \"a\"},\n{\"te", "line 2"),
        ("fake.xlsx", "text\na\n", "cannot read it"),
    ] {
        decide(&desk, name, contents.as_bytes(), "")
            .exits(2)
            .says(name)
            .says(message);
    }
    assert_eq!(desk.asked(), 0);
}

#[test]
fn a_broken_line_of_json_fails_alone() {
    let ran = decide(
        &Desk::new(),
        "a.jsonl",
        b"{\"te\n{\"text\": \"a\"}\n{\"id\": 1}\n7\n",
        "",
    );
    assert_eq!(
        ran.each("status"),
        json!(["failed", "decided", "failed", "failed"])
    );
    ran.exits(1)
        .says("line 1: it is not JSON")
        .says("line 3: it has no `text`");
}

#[test]
fn the_model_reads_only_the_columns_named() {
    let desk = Desk::new();
    decide(
        &desk,
        "a.csv",
        b"subject,text,secret\na,b,c\n",
        "--column subject --column text",
    )
    .exits(0);
    assert_eq!(
        *desk.puppet.states.lock().unwrap(),
        [json!({"subject": "a", "text": "b"})]
    );
}

#[test]
fn a_cell_for_rules_is_read_as_meant_or_refused() {
    let desk = Desk::new();
    let when = "input.amount > 1000 && input.plan in ['pro', 'PRO']";
    desk.write(
        "spam.toml",
        format!(
            "input.keep = ['amount', 'plan']\n{}",
            SPAM.replace("\"spam\"", &format!("\"{when}\""))
        ),
    );
    let rows = "text;amount;plan\na;1.250,75;pro\nb;12,5;pro\nc;1,250.75;PRO\nd;1 250;pro\ne;2.300;pro\nf;2,300;pro\ng;5000;Pro\n";
    let ran = decide(&desk, "a.csv", rows.as_bytes(), "").exits(1);
    assert_eq!(
        ran.each("action"),
        json!(["block", "allow", "block", "block", null, null, null])
    );
    ran.says("row 6: column `amount`: `2.300` could be 2.3 or 2300")
        .says("`Pro` and the rule says `pro`");
    for (mark, actions) in [("comma", ["block", "allow"]), ("point", ["allow", "block"])] {
        let ran = decide(
            &desk,
            "a.csv",
            rows.as_bytes(),
            &format!("--decimal {mark}"),
        );
        assert_eq!(ran.each("action").as_array().unwrap()[4..6], actions);
    }
}

#[test]
fn what_pasting_does_to_a_decision_file_is_named() {
    let desk = Desk::new();
    for (typed, pasted, message) in [
        ("type =", "type\u{a0}=", "no-break space"),
        ("\"noul\"", "“noul”", "curly quotes"),
        ("0.5", "\"0.5\"", "a number, with no quotes"),
    ] {
        desk.write("pasted.toml", SPAM.replace(typed, pasted));
        desk.run("check pasted.toml").exits(2).says(message);
    }
}

#[test]
fn no_cell_beside_the_table_is_lost() {
    let desk = Desk::new();
    desk.write(
        "a.csv",
        "id,text,\n1,hello,\n2,hi,call back\n3,one, two, three,\n",
    );
    let ran = desk.run("decide spam.toml --input a.csv --format jsonl");
    assert_eq!(ran.each("text"), json!(["hello", "hi", "one, two, three,"]));
    assert_eq!(ran.each("column 3"), json!([null, "call back", null]));
    ran.exits(1)
        .says("row 4: it has 5 cells and the header has 2");
}

#[test]
fn a_dotted_name_reaches_into_json() {
    let export = br#"{"total": 1, "issues": [{"key": "A-1", "fields": {"summary": "spam"}}]}"#;
    let ran = decide(&Desk::new(), "a.json", export, "--column fields.summary");
    assert_eq!(ran.exits(0).each("input"), json!(["spam"]));
}

#[test]
fn every_page_of_an_export_is_unwrapped() {
    let page = |rows: &str| format!("{{\"data\": {{\"tickets\": [{rows}]}}}}\n");
    let pages = [r#"{"text": "a"}"#, r#"{"text": "b"}, {"text": "c"}"#, ""].map(page);
    let ran = decide(&Desk::new(), "a.jsonl", pages.concat().as_bytes(), "");
    assert_eq!(ran.exits(0).each("input"), json!(["a", "b", "c"]));
    let two = br#"{"open": [{"text": "a"}], "closed": [{"text": "b"}]}"#;
    decide(&Desk::new(), "a.json", two, "")
        .exits(2)
        .says("`open`, `closed`");
}

#[test]
fn no_row_is_lost_to_unwrapping() {
    let later_list = br#"{"open": [{"text": "a"}], "closed": []}
{"open": [], "closed": [{"text": "b"}]}"#;
    let ran = decide(&Desk::new(), "a.jsonl", later_list, "");
    assert_eq!(ran.exits(0).each("input"), json!(["a", "b"]));
    // The first ticket has no text, and so looks like a wrapper around its replies.
    let tickets = br#"{"id": 1, "replies": [{"text": "a"}]}
{"id": 2, "replies": []}
{"id": 3, "text": "b", "replies": []}"#;
    decide(&Desk::new(), "a.jsonl", tickets, "")
        .exits(2)
        .says("line 3")
        .says("`replies`");
}

#[test]
fn a_column_is_needed_only_if_a_rule_reads_it() {
    let desk = Desk::new();
    desk.write("spam.toml", format!("input.keep = ['am']\n{SPAM}"));
    decide(&desk, "a.csv", b"text\nhello\n", "").exits(0);
}

#[test]
fn a_doubtful_header_or_a_shifted_row_is_not_decided() {
    let desk = Desk::new();
    desk.write(
        "title.csv",
        "Filter,Text,any\n\nid,text,status\n1,spam,open",
    );
    desk.run("decide spam.toml --input title.csv")
        .exits(2)
        .says("unclear which row is the header");
    desk.write(
        "comma.csv",
        "id,text,status\n1,Hello, buy spam,\n2,spam,open,",
    );
    desk.run("decide spam.toml --input comma.csv")
        .exits(1)
        .says("1 decided, 1 failed");
}
