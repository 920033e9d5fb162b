//! A transport over a byte stream that keeps each call's arguments as text.

use std::io::{self, Cursor};

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH};
use tokio::io::{
    AsyncBufReadExt as _, AsyncRead, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _, BufReader,
    DuplexStream,
};

use super::call_message::CallMessage;

/// The size of the buffers that are kept between messages.
const BUFFER_BYTES: usize = 64 << 10;

pub(super) struct Lines<R, W: AsyncWrite> {
    calls: CallReader<R>,
    /// It writes every message, and reads the lines that `calls` passes on.
    rmcp: AsyncRwTransport<RoleServer, DuplexStream, W>,
}

impl<R: AsyncRead, W: AsyncWrite + Send + Unpin + 'static> Lines<R, W> {
    pub(super) fn new(input: R, output: W) -> Self {
        let (to_rmcp, from_us) = tokio::io::duplex(BUFFER_BYTES);
        Self {
            calls: CallReader {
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

impl<R, W> Transport<RoleServer> for Lines<R, W>
where
    R: AsyncRead + Send + Unpin,
    W: AsyncWrite + Send + Unpin + 'static,
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.rmcp.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        // rmcp is asked first, since what it holds arrived earlier. It also reports the end of the input.
        tokio::select! {
            biased;
            message = self.rmcp.receive() => message,
            Some(call) = self.calls.next() => Some(call),
        }
    }

    fn close(&mut self) -> impl Future<Output = io::Result<()>> + Send {
        self.rmcp.close()
    }
}

/// Its state is all in its fields, because rmcp drops a pending `receive` whenever it has something to send.
struct CallReader<R> {
    input: BufReader<R>,
    line: Vec<u8>,
    /// Whether `line` is a later piece of a line that is over rmcp's limit.
    is_inside_long_line: bool,
    to_pass_on: Cursor<Vec<u8>>,
    to_rmcp: DuplexStream,
}

impl<R: AsyncRead + Unpin> CallReader<R> {
    /// The next call, or `None` once the input has ended or failed.
    async fn next(&mut self) -> Option<ClientJsonRpcMessage> {
        let call = self.read_to_call().await.ok().flatten();
        if call.is_none() {
            let _ = self.to_rmcp.shutdown().await;
        }
        call
    }

    async fn read_to_call(&mut self) -> io::Result<Option<ClientJsonRpcMessage>> {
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
            if is_whole
                && let Some(message) = CallMessage::parse(&self.line)
                && let Some(call) = message.into_request()
            {
                self.line.clear();
                self.line.shrink_to(BUFFER_BYTES);
                return Ok(Some(call));
            }
            self.to_pass_on = Cursor::new(std::mem::take(&mut self.line));
        }
    }
}
