//! A scripted agent for the demo. It runs as the wrapped command, and reaches the browser through `WEBWITNESS_CDP_URL`
//! as any other client would.

use anyhow::{Context, Result};

use crate::agent::driver::{self, Button, Page};

/// Puts two products in the cart of the shop at this URL, applies a promo code, and orders.
pub(crate) async fn shop_as_agent(shop: &str) -> Result<()> {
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
    page.wait_for("#status:not(:empty)").await
}
