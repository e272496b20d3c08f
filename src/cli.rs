//! The user-facing entry points: the commands, the MCP server, and the web page that follows a live run. They parse
//! input, call the layers below, and print the result.

pub(crate) mod commands;
pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod init;
pub(crate) mod live;
pub(crate) mod mcp;
