//! Tokens, hosts, origins, and the routes around the API.

use std::io::{Read, Write};
use std::net::TcpStream;

use menagerie_harness::*;

use crate::command_line::printed;

#[test]
fn with_a_token_every_described_route_but_health_needs_it() {
    let server = Setup::new("").with(&["--token", "s3cret"]).start();
    let description =
        server.request("GET", "/api/v1/openapi.json", &[("authorization", "bearer s3cret")], b"").ok();
    for (path, operations) in
        description["paths"].as_object().unwrap().iter().filter(|(path, _)| *path != "/api/v1/health")
    {
        for method in operations.as_object().unwrap().keys() {
            server.request(&method.to_uppercase(), &path.replace(['{', '}'], ""), &[], b"").refused(
                401,
                "unauthorized",
                "token",
            );
        }
    }
    server.get("/health").ok();
    assert_eq!(server.request("GET", "/metrics", &[], b"").code, 401);
    server.request("GET", "/api/v1/creature", &[("x-acw-api-key", "s3cret")], b"").ok();
    server.request("GET", "/api/v1/creature", &[("authorization", "Bearer s3cre")], b"").refused(
        401,
        "unauthorized",
        "not this",
    );
    assert_eq!(server.console_with(&[]).err(), Some(401));
    assert!(server.console_with(&[("x-acw-api-key", "s3cret")]).is_ok());
    assert!(!(server.greeting() + &server.log()).contains("s3cret"));
}

#[test]
fn a_trusted_client_needs_no_token() {
    Setup::new("token = 'x'\ntrusted_networks = ['127.0.0.0/8']").start().get("/creature").ok();
}

#[test]
fn a_page_on_another_site_can_move_nothing() {
    let server = Setup::new("allowed_hosts = ['show.test']").start();
    let stop_from = |origin: &str, host: &str| {
        server.request("POST", "/api/v1/stop", &[("origin", origin), ("host", host)], b"")
    };
    stop_from("https://elsewhere.test", &server.address).refused(403, "forbidden_origin", "elsewhere.test");
    stop_from("http://unlisted.local:8000", "unlisted.local:8000").refused(
        403,
        "forbidden_origin",
        "allowed_hosts",
    );
    assert_eq!(server.console_with(&[("origin", "null")]).err(), Some(403));
    assert_eq!(server.status()["stopped"], false);

    assert!(server.console_with(&[("origin", "ws://controller:8000")]).is_ok());
    stop_from(&format!("http://{}", server.address), &server.address).ok();
    stop_from("http://show.test:8000", "show.test:8000").ok();
}

const REBOUND: (&str, &str) = ("host", "rebound.example:8000");

#[test]
fn a_name_that_is_rebound_to_the_server_reads_nothing_and_is_reported() {
    let server = Setup::new("allowed_hosts = ['show.example']").start();
    let cause = r#""rebound.example" without a valid token was refused"#;
    let message = format!("{cause}; if that is this server's name, add it to allowed_hosts");
    for path in ["/api/v1/backup", "/api/v1/health", "/", "/console/main.js", "/metrics", "/docs/", "/none"] {
        server.request("GET", path, &[REBOUND], b"").refused(403, "forbidden_host", &message);
    }
    assert_eq!(server.request("POST", "/api/v1/stop", &[REBOUND], b"").code, 403);
    assert_eq!(server.console_with(&[REBOUND]).err(), Some(403));
    for head in
        ["http://rebound.example/ HTTP/1.1\r\nhost: x", "/ HTTP/1.1\r\nhost: x\r\nhost: rebound.example"]
    {
        let mut stream = TcpStream::connect(&server.address).unwrap();
        write!(stream, "GET {head}\r\nconnection: close\r\n\r\n").unwrap();
        assert!(std::io::read_to_string(stream).unwrap().contains("forbidden_host"), "{head}");
    }
    for host in ["show.example:8000", "pi.local:8000", "[::1]:8000"] {
        assert_eq!(server.request("GET", "/api/v1/backup", &[("host", host)], b"").code, 200, "{host}");
    }

    let status = server.status();
    assert_eq!((&status["stopped"], status["warnings"].as_array().unwrap().len()), (&json!(false), 1));
    assert!(printed(server.run(&["status"])).contains(&message));
    let findings = server.get("/doctor").ok();
    let finding = findings["items"].as_array().unwrap().iter().find(|it| it["check"] == "hosts").unwrap();
    assert!(finding["message"].as_str().unwrap().contains(cause), "{finding}");
}

#[test]
fn only_a_valid_token_stands_in_for_a_known_host() {
    let server =
        Setup::new("token = 'edit'\noperator_token = 'run'\ntrusted_networks = ['127.0.0.1']").start();
    let get = |path: &str, key: &str| server.request("GET", path, &[REBOUND, ("x-acw-api-key", key)], b"");
    assert_eq!(get("/api/v1/backup", "edit").code, 200);
    get("/api/v1/status", "run").ok();
    get("/api/v1/backup", "run").refused(403, "forbidden", "operator");
    for path in ["/api/v1/status", "/"] {
        get(path, "guess").refused(403, "forbidden_host", "allowed_hosts");
    }
    assert!(server.console_with(&[REBOUND, ("authorization", "Bearer run")]).is_ok());
}

#[test]
fn a_body_that_no_route_wants_does_not_spoil_the_connection() {
    let server = Server::start();
    let mut stream = TcpStream::connect(&server.address).unwrap();
    stream
        .write_all(b"DELETE /api/v1/animation/none HTTP/1.1\r\nhost: x\r\ncontent-length: 2\r\n\r\n")
        .unwrap();
    stream.read_exact(&mut [0; 12]).unwrap();
    stream.write_all(b"{}GET /api/v1/health HTTP/1.1\r\nhost: x\r\nconnection: close\r\n\r\n").unwrap();
    assert!(std::io::read_to_string(stream).unwrap().contains("HTTP/1.1 200 OK"));
}

#[test]
fn the_description_is_whole_and_its_page_needs_no_other_host() {
    let server = Server::start();
    let description = server.get("/openapi.json").ok();
    for reference in description.to_string().split("\"$ref\":\"#").skip(1) {
        let pointer = reference.split('"').next().unwrap();
        assert!(description.pointer(pointer).is_some(), "{pointer} is missing");
    }
    let operations = description["paths"]
        .as_object()
        .unwrap()
        .values()
        .flat_map(|path| path.as_object().unwrap().values());
    let mut responses = operations.flat_map(|operation| operation["responses"].as_object().unwrap().values());
    assert!(responses.all(|response| response["description"].is_string()));
    for (route, names) in [
        ("universe/{universe}", &["id", "universe", "start", "end"][..]),
        ("export_csv", &["id", "robot", "dt"]),
        ("{member}/{name}", &["id", "member", "name", "t"]),
    ] {
        let listed = &description["paths"][format!("/api/v1/timeline/{{id}}/{route}")]["get"]["parameters"];
        assert_eq!(Vec::from_iter(listed.as_array().unwrap().iter().map(|it| it["name"].clone())), names);
    }
    let page = server.request("GET", "/docs/", &[], b"").text();
    let links: Vec<_> =
        page.split(['"']).filter(|part| part.ends_with(".js") || part.ends_with(".css")).collect();
    assert!(links.len() >= 3, "{page}");
    for link in links {
        assert_eq!(
            server.request("GET", &format!("/docs/{}", link.trim_start_matches("./")), &[], b"").code,
            200,
            "{link}"
        );
    }
}

#[test]
fn a_file_of_the_console_is_sent_again_only_if_it_differs() {
    let server = Server::start();
    let get = |path: &str, tag: &str| server.request("GET", path, &[("if-none-match", tag)], b"");
    let tag = get("/console/main.js", "\"old\"").etag.unwrap();
    assert_eq!(
        ["/console/main.js", "/", "/console/none.js"].map(|path| get(path, &tag).code),
        [304, 200, 404]
    );

    let mut stream = TcpStream::connect(&server.address).unwrap();
    stream.write_all(b"HEAD /console/main.js HTTP/1.0\r\n\r\n").unwrap();
    let head = std::io::read_to_string(stream).unwrap();
    for line in
        ["content-type: text/javascript", "cache-control: no-cache", "content-security-policy: default-src"]
    {
        assert!(head.contains(line), "{head}");
    }
}

#[test]
fn metrics_count_ticks_and_their_lateness() {
    let server = Server::with([creature("owl", 1, json!({}))]);
    server.wire(1).take(3);
    assert!(server.metric("tick_lateness_seconds_bucket{le=\"+Inf\"}") >= 2.0);
    assert!(server.metric("sacn_packets_total") >= 2.0);
    assert_eq!(server.metric("sacn_send_errors_total"), 0.0);
}
