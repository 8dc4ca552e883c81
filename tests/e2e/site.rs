//! A web server on loopback, standing in for an index, a download site or a vendor.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

/// Answers each request with what `page` gives for its path and the server's port. Returns the port.
pub(crate) fn serve(page: impl Fn(&str, u16) -> Vec<u8> + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            let (head, _) = read_request(&connection);
            let body =
                page(head.first().and_then(|start| start.split(' ').nth(1)).unwrap_or("/"), port);
            let kind = if body.starts_with(b"{") { "application/json" } else { "text/html" };
            let head = format!(
                "HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
                body.len()
            );
            connection.write_all(&[head.into_bytes(), body].concat()).ok();
        }
    });
    port
}

/// The lines of the head, and the body.
pub(crate) fn read_request(connection: &TcpStream) -> (Vec<String>, Vec<u8>) {
    let mut reader = BufReader::new(connection);
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head
        .iter()
        .find_map(|line| line.strip_prefix("content-length: "))
        .map_or(0, |length| length.parse().unwrap());
    let mut body = vec![0; length];
    reader.read_exact(&mut body).unwrap();
    (head, body)
}

/// A `.tar.gz` of executable files.
pub(crate) fn archive(files: &[(&str, &str)]) -> Vec<u8> {
    let mut tree = canarygrid_scenarios::Tree::default();
    files
        .iter()
        .for_each(|(path, text)| tree.insert(path, canarygrid_scenarios::Entry::text(*text)));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(&tree.pack().unwrap()).unwrap();
    gzip.finish().unwrap()
}
