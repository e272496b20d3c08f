//! The demo's wrapped command. Like any other, it knows only `WEBWITNESS_CDP_URL`.

use anyhow::{Context, Result};

use crate::driver::{self, Button, Page};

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
