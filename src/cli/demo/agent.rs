//! A scripted agent for the demo. It runs as the wrapped command, and reaches the browser through `WEBWITNESS_CDP_URL`
//! as any other client would.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use super::shop;
use crate::agent::driver::{self, Button, Page};
use crate::model::run::{Condition, Expectation};
use crate::session::command_socket::{self, Request};

/// Puts two products in the cart of the shop at this URL, applies a promo code, and orders. If it is given the
/// shop's pricing script, it also checks the total, and then fixes that file.
pub(crate) async fn shop_as_agent(shop: &str, pricing: Option<&Path>) -> Result<()> {
    let url = std::env::var("WEBWITNESS_CDP_URL").context("this works only inside a run")?;
    let page = Page::current(driver::connect(&url.parse()?).await?)?;
    page.go(shop).await?;
    page.settle().await;
    for selector in ["#add-teapot", "#add-sencha", "#promo"] {
        page.click(selector, Button::Left, false).await?;
    }
    page.fill("#promo", "LAUNCH15", false).await?;
    for selector in ["#apply", "#order"] {
        page.click(selector, Button::Left, false).await?;
    }
    page.wait_for("#status:not(:empty)").await?;
    let Some(pricing) = pricing else { return Ok(()) };
    let expectation = Expectation {
        claim: "the promo code takes 15% off, once".into(),
        selector: Some("#total".into()),
        element: None,
        condition: Condition::Text("$56.00".into()),
    };
    let stand_in = std::env::var("WEBWITNESS_BROWSER")?;
    command_socket::ask(stand_in.as_ref(), &Request::Expect(expectation.into()))?;
    fs::write(pricing, shop::fixed(&fs::read_to_string(pricing)?))?;
    // A real agent takes a while to end its run, in which the edit is noticed.
    tokio::time::sleep(std::time::Duration::from_millis(300)).await;
    Ok(())
}
