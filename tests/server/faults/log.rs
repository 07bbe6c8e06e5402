//! Standard output and standard error on one pipe that nobody reads, as under a journal that hangs.

use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::sync::mpsc;

use menagerie_harness::*;
use nix::sys::signal::SIGTERM;
use rustix::fs::{OFlags, fcntl_setfl};

use super::witness::Witness;
use super::{exit_code, plant_panic, setup, with_fail_points};

/// The pipe is full from the start, so the server cannot say which port it has.
fn unheard_on(address: &'static str) -> (Server, PipeReader) {
    let (reader, mut writer) = io::pipe().unwrap();
    fcntl_setfl(&writer, OFlags::NONBLOCK).unwrap();
    while writer.write(&[b'\n'; 4096]).is_ok() {}
    fcntl_setfl(&writer, OFlags::empty()).unwrap();
    let setup = with_fail_points(setup("log_level = 'debug'")).listening_on(address);
    let process =
        Process(setup.command().stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap());
    let server = setup.running_as(process, address.into());
    eventually("it listens", || std::net::TcpStream::connect(address).is_ok());
    server.get("/health").ok();
    (server, reader)
}

/// Each request is a line, and these are more than may wait.
fn overflow_the_log(server: &Server) {
    (0..1100).for_each(|_| drop(server.get("/health").ok()));
}

#[apply(stall_aware)]
#[test]
#[ignore = "needs scripts/isolated"]
fn a_blocked_reader_holds_up_nothing_and_hears_again_when_it_reads() {
    let (server, pipe) = unheard_on("127.0.0.1:7001");
    let witness = Witness::of(&server);
    overflow_the_log(&server);
    plant_panic(&server, "edit");
    server.post("/creature", creature("owl", 1, json!({}))).refused(500, "internal", "panicked");
    server.post("/creature", creature("owl", 1, json!({}))).ok();

    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(pipe).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    eventually("the log goes on", || {
        server.get("/creature/owl").ok();
        lines.try_iter().any(|line| line.contains("/creature/owl"))
    });
    witness.noticed_nothing();
}

#[test]
#[ignore = "needs scripts/isolated"]
fn a_blocked_reader_cannot_keep_the_process_alive() {
    let (mut server, _pipe) = unheard_on("127.0.0.1:7002");
    plant_panic(&server, "frames");
    assert_eq!(exit_code(&mut server), Some(1));

    let (mut server, _pipe) = unheard_on("127.0.0.1:7003");
    overflow_the_log(&server);
    assert!(server.process.end(SIGTERM).success());
}
