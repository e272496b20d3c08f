//! The time of one decision among 1,000 rules, from a parsed request.
//! Run it with `cargo bench --bench policy`; it fails if a median is over the budget.

#![expect(clippy::disallowed_methods, reason = "a benchmark reads the clock")]

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use hyper::HeaderMap;
use url::Url;
use webwitness::bench::PolicyCase;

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
    let headers = [
        ("host", "shop.example.com:8443"),
        ("accept", "*/*"),
        ("content-type", "application/json"),
    ];
    let headers: HeaderMap = headers
        .iter()
        .map(|(name, value)| Ok((name.parse()?, value.parse()?)))
        .collect::<Result<_>>()?;
    let case = |rules: &[String]| PolicyCase::new(rules, url.clone(), headers.clone()).map_err(|why| anyhow!(why));
    let bare = median(&case(&[])?)?;
    println!("{:26} {bare:>8.1?}", "no rules");
    let mut slowest = bare;
    for (name, pattern) in CASES {
        let rules = Vec::from_iter((0..RULES).map(|number| pattern.replace('N', &number.to_string())));
        let time = median(&case(&rules)?)?;
        println!("{name:26} {time:>8.1?}  {:.1}× no rules", time.div_duration_f64(bare));
        slowest = slowest.max(time);
    }
    ensure!(
        slowest < BUDGET,
        "a decision took {slowest:.1?}, over the budget of {BUDGET:?}"
    );
    Ok(())
}

fn median(case: &PolicyCase) -> Result<Duration> {
    let mut times = Vec::with_capacity(SAMPLES);
    for _ in 0..SAMPLES {
        let started = Instant::now();
        let matches_no_rule = black_box(case).matches_no_rule();
        times.push(started.elapsed());
        ensure!(matches_no_rule, "a rule matched, so not all were tried");
    }
    times.sort();
    Ok(times[SAMPLES / 2])
}
