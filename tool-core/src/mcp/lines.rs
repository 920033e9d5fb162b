//! A transport over a byte stream that reads some lines itself, and leaves the others to rmcp.

use std::io::{self, Cursor};

use rmcp::service::{RxJsonRpcMessage, ServiceRole, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH};
use tokio::io::{
    AsyncBufReadExt as _, AsyncRead, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _, BufReader,
    DuplexStream,
};

/// The size of the buffers that are kept between messages.
const BUFFER_BYTES: usize = 64 << 10;

/// Gives the message on a whole line, or `None` to leave the line to rmcp.
type Parse<Role> = fn(&[u8]) -> Option<RxJsonRpcMessage<Role>>;

pub(super) struct Lines<Role: ServiceRole, R, W: AsyncWrite> {
    reader: LineReader<Role, R>,
    /// It writes every message, and reads the lines that `reader` passes on.
    rmcp: AsyncRwTransport<Role, DuplexStream, W>,
}

impl<Role: ServiceRole, R: AsyncRead, W: AsyncWrite + Send + Unpin + 'static> Lines<Role, R, W> {
    pub(super) fn new(input: R, output: W, parse: Parse<Role>) -> Self {
        let (to_rmcp, from_us) = tokio::io::duplex(BUFFER_BYTES);
        Self {
            reader: LineReader {
                parse,
                input: BufReader::with_capacity(BUFFER_BYTES, input),
                line: Vec::new(),
                is_inside_long_line: false,
                to_pass_on: Cursor::default(),
                to_rmcp,
            },
            rmcp: AsyncRwTransport::new(from_us, output),
        }
    }
}

impl<Role, R, W> Transport<Role> for Lines<Role, R, W>
where
    Role: ServiceRole,
    R: AsyncRead + Send + Unpin,
    W: AsyncWrite + Send + Unpin + 'static,
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<Role>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.rmcp.send(message)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<Role>> {
        // rmcp is asked first, since what it holds arrived earlier. It also reports the end of the input.
        tokio::select! {
            biased;
            message = self.rmcp.receive() => message,
            Some(message) = self.reader.next() => Some(message),
        }
    }

    fn close(&mut self) -> impl Future<Output = io::Result<()>> + Send {
        self.rmcp.close()
    }
}

/// Its state is all in its fields, because rmcp drops a pending `receive` whenever it has something to send.
struct LineReader<Role: ServiceRole, R> {
    parse: Parse<Role>,
    input: BufReader<R>,
    line: Vec<u8>,
    /// Whether `line` is a later piece of a line that is over rmcp's limit.
    is_inside_long_line: bool,
    to_pass_on: Cursor<Vec<u8>>,
    to_rmcp: DuplexStream,
}

impl<Role: ServiceRole, R: AsyncRead + Unpin> LineReader<Role, R> {
    /// The next message that `parse` takes, or `None` once the input has ended or failed.
    async fn next(&mut self) -> Option<RxJsonRpcMessage<Role>> {
        let message = self.read_to_message().await.ok().flatten();
        if message.is_none() {
            let _ = self.to_rmcp.shutdown().await;
        }
        message
    }

    async fn read_to_message(&mut self) -> io::Result<Option<RxJsonRpcMessage<Role>>> {
        loop {
            if !self.to_pass_on.get_ref().is_empty() {
                self.to_rmcp.write_all_buf(&mut self.to_pass_on).await?;
                self.to_pass_on = Cursor::default();
                // This lets rmcp deliver that line before a later one is read.
                tokio::task::yield_now().await;
            }
            let room = DEFAULT_MAX_LINE_LENGTH - self.line.len();
            let mut input = (&mut self.input).take(room as u64);
            input.read_until(b'\n', &mut self.line).await?;
            if self.line.is_empty() {
                return Ok(None);
            }
            let has_end = self.line.ends_with(b"\n");
            let is_whole = has_end && !self.is_inside_long_line;
            self.is_inside_long_line = !has_end;
            if is_whole && let Some(message) = (self.parse)(&self.line) {
                self.line.clear();
                self.line.shrink_to(BUFFER_BYTES);
                return Ok(Some(message));
            }
            self.to_pass_on = Cursor::new(std::mem::take(&mut self.line));
        }
    }
}
