//! The commands of `browser_run`, as clap parses them. `commands.txt` describes them to the agent.
//!
//! The comments here are not doc comments, which clap would take for help.

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Parser, Subcommand, ValueEnum};
use serde::Serialize;

use crate::agent::driver::Media;
use crate::cli::mcp::storage::{Access, Area};
use crate::model::run::Mock;

#[derive(Parser)]
#[command(
    name = "browser_run",
    no_binary_name = true,
    disable_help_flag = true,
    disable_help_subcommand = true
)]
pub(super) enum Command {
    Back,
    Forward,
    #[command(alias = "refresh")]
    Reload,
    #[command(alias = "tabs")]
    Tab {
        number: Option<u32>,
        #[command(subcommand)]
        verb: Option<TabVerb>,
    },
    // `which` is an `<iframe>`, or `main`.
    Frame {
        which: String,
    },
    Dialog {
        answer: Answer,
        text: Option<String>,
    },
    #[command(alias = "resize")]
    Viewport {
        width: u32,
        height: u32,
        pixel_ratio: Option<f64>,
    },
    Device {
        #[arg(required = true)]
        name: Vec<String>,
    },
    Media {
        #[arg(required = true)]
        wishes: Vec<Media>,
    },
    #[command(alias = "geolocation", allow_negative_numbers = true)]
    Geo {
        latitude: f64,
        longitude: f64,
    },
    Offline {
        #[arg(action = ArgAction::Set, default_value = "on", value_parser = BoolishValueParser::new())]
        state: bool,
    },
    // This turns on the reporting of exceptions that the page catches itself.
    Exceptions {
        #[arg(action = ArgAction::Set, default_value = "on", value_parser = BoolishValueParser::new())]
        state: bool,
    },
    Headers {
        json: String,
    },
    Route(Mock),
    Unroute {
        pattern: Option<String>,
    },
    Drag {
        from: String,
        to: String,
    },
    #[command(alias = "double-click", alias = "doubleclick")]
    Dblclick {
        element: String,
    },
    Check {
        element: String,
    },
    Uncheck {
        element: String,
    },
    Focus {
        element: String,
    },
    #[command(alias = "is")]
    Get {
        what: Query,
        element: Option<String>,
        attribute: Option<String>,
    },
    #[command(alias = "cookie")]
    Cookies {
        #[command(subcommand)]
        access: Option<Access>,
    },
    Storage {
        area: Area,
        name: Option<String>,
        #[command(subcommand)]
        access: Option<Access>,
    },
}

#[derive(Subcommand)]
pub(super) enum TabVerb {
    List,
    New { url: Option<String> },
    Switch { number: u32 },
    Close { number: Option<u32> },
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Answer {
    Accept,
    Dismiss,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
// The things that `get` reads. `readElement` in the driver's page scripts uses the same names.
pub(super) enum Query {
    Url,
    Title,
    Count,
    Text,
    Html,
    Value,
    Attr,
    Box,
    Visible,
    Enabled,
    Checked,
}
