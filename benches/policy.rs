//! The time of one decision among 1,000 rules, from a parsed request.
//! Run it with `cargo bench --bench policy`; it fails if a median is over the budget.

#![expect(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

// The crate has no library, and the benchmark uses only part of the module.
#[allow(dead_code, unused_imports)]
#[path = "../src"]
mod webwitness {
    pub(crate) mod policy;
}

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use hyper::HeaderMap;
use url::Url;
use webwitness::policy::{Effect, Facts, Policy, Request, Rule};

const RULES: usize = 1000;
const SAMPLES: usize = 20_000;
const BUDGET: Duration = Duration::from_micros(50);

/// `N` stands for a rule's number. The request matches none, so that every rule is tried.
const CASES: [(&str, &str); 4] = [
    ("a host each", "any(api-N.example.com)"),
    ("one host, a path each", "POST(shop.example.com/api/orders/N/*)"),
    ("wildcard hosts and paths", "write(*.example.com/*/orders/*/N)"),
    ("address ranges", "any(10.0.0.0/8:N)"),
];

fn main() -> Result<()> {
    let url = Url::parse("https://shop.example.com:8443/api/orders/recent/items?page=2")?;
    let headers = [("host", "shop.example.com:8443"), ("accept", "*/*"), ("content-type", "application/json")];
    let headers: HeaderMap =
        headers.iter().map(|(name, value)| Ok((name.parse()?, value.parse()?))).collect::<Result<_>>()?;
    let request = Request::bare("POST", &url, &headers);
    let bare = median(&request, &Policy::default())?;
    println!("{:26} {bare:>8.1?}", "no rules");
    let mut slowest = bare;
    for (name, pattern) in CASES {
        let rules = (0..RULES).map(|number| pattern.replace('N', &number.to_string()).parse());
        let mut deny: Vec<Rule> = rules.collect::<Result<_, String>>().map_err(|why| anyhow!(why))?;
        let allow = deny.split_off(RULES / 2);
        let time = median(&request, &Policy { deny, allow, ..Policy::default() })?;
        println!("{name:26} {time:>8.1?}  {:.1}× no rules", time.div_duration_f64(bare));
        slowest = slowest.max(time);
    }
    ensure!(slowest < BUDGET, "a decision took {slowest:.1?}, over the budget of {BUDGET:?}");
    Ok(())
}

fn median(request: &Request<'_>, policy: &Policy) -> Result<Duration> {
    let address = "192.0.2.1".parse()?;
    let mut times = Vec::with_capacity(SAMPLES);
    for _ in 0..SAMPLES {
        let started = Instant::now();
        let mut facts = Facts::of(black_box(request), policy);
        facts.set_addresses(&[address]);
        let decision = policy.decide(&facts, &[]);
        times.push(started.elapsed());
        ensure!(decision.effect == Effect::Hold && decision.rule.is_none(), "a rule matched: {}", decision.reason);
    }
    times.sort();
    Ok(times[SAMPLES / 2])
}
