//! What the relay and the gateway add to a model call.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Sender, channel};

use canarygrid_wire::{Protocol, Reply, Usage};
use serde_json::json;

use crate::Result;
use crate::scratch::{Background, Scratch, run};

const CALLER: &str = include_str!("caller.py");
const CALLS: usize = 200;
const ROUNDS: usize = 5;

pub(crate) fn beside_a_direct_call(scratch: &Scratch) -> Result {
    let (listener, (served, calls)) = (TcpListener::bind("127.0.0.1:0")?, channel());
    let url = format!("http://{}", listener.local_addr()?);
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|it| drop(provide(it, &served)))
    });
    let provider = json!({"protocol": "openai-chat", "base_url": url});
    scratch.write(
        "canarygrid.yaml",
        &json!({"mode": "live", "providers": {"local": provider}}).to_string(),
    )?;
    let command = ["python3", "-c", CALLER, &CALLS.to_string()];
    scratch.write("caller.yaml", &json!({"name": "caller", "command": command}).to_string())?;
    scratch.write("task/scenario.yaml", "prompt: Do nothing.\nsuccess: 'true'\n")?;
    let image = run(scratch.canarygrid("harnesses base-image"))?;

    let (mut direct, mut relayed, mut memory) = (String::new(), String::new(), Vec::new());
    for round in 0..ROUNDS {
        let bare = format!("run --rm --network host --env OPENAI_BASE_URL={url} {}", image.trim());
        let mut bare = scratch.command("docker", &bare);
        bare.args(command);
        direct += &run(bare)?;
        calls.try_iter().for_each(drop);

        let trial = format!("run --arm caller.yaml --scenario task --out {round}");
        let mut ours = Background::start(scratch.canarygrid(&trial))?;
        memory.clear();
        for call in 1..=CALLS {
            calls.recv_timeout(std::time::Duration::from_mins(1))?;
            memory
                .extend([10, CALLS].contains(&call).then(|| ours.memory_mb("VmRSS")).transpose()?);
        }
        ours.0.wait()?;
        let printed = format!("{round}/trials/caller/task/1/attempt-1/stdout.log");
        relayed += &std::fs::read_to_string(scratch.path(&printed))?;
    }
    let (direct, relayed) = (median(&direct)?, median(&relayed)?);
    println!(
        "  {relayed:.2} ms at the median, and {direct:.2} ms direct: {:.2} ms added",
        relayed - direct
    );
    println!("  memory at the 10th and the {CALLS}th call: {memory:.1?} MB");
    Ok(())
}

/// Answers one connection's calls at once, with a streamed reply.
fn provide(mut connection: TcpStream, served: &Sender<()>) -> Result {
    let protocol = Protocol::OpenaiChat;
    let usage = Some(Usage { uncached_input: 25_000, output: 50, ..Usage::default() });
    let reply = Reply { usage, ..Reply::saying("Nothing was done. ".repeat(10)) };
    let body = protocol.write_reply(&protocol.read_request(&json!({"stream": true})), &reply, 0);
    let head = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked";
    let response = format!("{head}\r\n\r\n{:x}\r\n{body}\r\n0\r\n\r\n", body.len());
    connection.set_nodelay(true)?;
    let mut reader = BufReader::new(connection.try_clone()?);
    loop {
        let head =
            reader.by_ref().lines().map_while(std::io::Result::ok).take_while(|it| !it.is_empty());
        let lengths =
            head.filter_map(|it| it.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        let length = lengths.last().ok_or("it hung up")?;
        reader.read_exact(&mut vec![0; length])?;
        connection.write_all(response.as_bytes())?;
        served.send(())?;
    }
}

fn median(lines: &str) -> Result<f64> {
    let mut values = lines.lines().map(str::parse).collect::<std::result::Result<Vec<f64>, _>>()?;
    if values.len() != CALLS * ROUNDS {
        return Err(format!("only {} calls were answered", values.len()).into());
    }
    values.sort_by(f64::total_cmp);
    Ok(values[values.len() / 2])
}
