//! Edits that insist on the revision that they started from.

use menagerie_harness::*;

#[test]
fn the_second_of_two_edits_from_one_revision_is_refused() {
    let server = Server::start();
    let documents = [
        ("creature", "big%20owl", creature("big owl", 1, json!({}))),
        ("animation", "wave", animation("wave", &[("owl", ramp([1]))])),
        ("trigger", "door", json!({"name": "door", "do": [{"play": "wave"}]})),
    ];
    for (kind, name, document) in documents {
        let (route, one) = (format!("/{kind}"), format!("/{kind}/{name}"));
        let save = |header, tag: &str| server.tagged("POST", &route, &[(header, tag)], &document);
        let (created, first) = save("if-none-match", "*");
        assert_eq!((created, save("if-none-match", "*").0), (200, 412), "{kind}");
        assert_eq!(server.tagged("GET", &one, &[], &json!({})), (200, first.clone()));
        let (saved, second) = save("if-match", &first);
        assert_eq!((saved, save("if-match", &first).0), (200, 412), "{kind}");
        let delete = |tag: &str| server.tagged("DELETE", &one, &[("if-match", tag)], &json!({})).0;
        assert_eq!([delete(&first), delete(&second), save("if-match", &second).0], [412, 200, 412]);
    }
}
