//! Property tests of the DOM diff. Each random page is rendered twice with different noise, and with at most one edit.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;

const TAGS: &[&str] = &["div", "p", "li", "td", "a", "button"];
const ATTRIBUTES: &[&str] = &["class", "id", "for", "href", "style", "title", "value", "data-state"];
/// There are few words, so that pages repeat themselves as real ones do. Some come close to noise.
const WORDS: &[&str] = &[
    "tea",
    "mug",
    "Total:",
    "$54.00",
    "7",
    "btn-primary",
    "btn-danger",
    "row-10001",
    "isOpen",
    "é",
    "茶",
    "&lt;b&gt;",
];
/// Placeholders for each kind of noise. `Node::file` replaces them with values derived from a seed.
const NOISE: &[&str] = &["{id}", "{uuid}", "{class}", "{bundle}", "{port}"];

#[derive(Clone, Debug, PartialEq)]
enum Node {
    Text(Vec<&'static str>),
    /// An element has a tag, attributes with their words, and children.
    Element(&'static str, Vec<(&'static str, Vec<&'static str>)>, Vec<Node>),
}

#[derive(Clone, Debug)]
enum Edit {
    ReplaceWord(Index, &'static str),
    AddWord(Index, &'static str),
    SetAttribute(&'static str, &'static str),
    RemoveAttribute(Index),
    Rename(&'static str),
    Insert(Index, Node),
    Remove(Index),
    Swap(Index),
    /// Wraps the node in a `div`.
    Wrap,
    /// Moves an element's last child to just after that element, so the nesting changes but the document order does
    /// not.
    Lift,
}

fn words() -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(select(WORDS), 1..4)
}

fn node() -> impl Strategy<Value = Node> {
    prop_oneof![words(), Just(vec!["Order", "{uuid}"])]
        .prop_map(Node::Text)
        .prop_recursive(4, 40, 6, |inner| {
            let attributes = prop::collection::btree_map(select(ATTRIBUTES), (words(), any::<bool>()), 0..3);
            (select(TAGS), attributes, prop::collection::vec(inner, 0..6)).prop_map(|(tag, attributes, children)| {
                let attributes = attributes.into_iter().map(|(name, (mut words, is_noisy))| {
                    if is_noisy {
                        words.extend(noise_in(name));
                    }
                    (name, words)
                });
                Node::Element(tag, attributes.collect(), children)
            })
        })
}

/// The placeholders for the noise that such an attribute would have.
fn noise_in(attribute: &str) -> &'static [&'static str] {
    match attribute {
        "id" | "for" => &["{id}"],
        "class" => &["{class}"],
        "href" => &["{port}", "{bundle}"],
        _ => &["{uuid}"],
    }
}

fn page() -> impl Strategy<Value = Node> {
    prop::collection::vec(node(), 1..5).prop_map(|children| Node::Element("body", Vec::new(), children))
}

fn edit() -> impl Strategy<Value = Edit> {
    let place = any::<Index>;
    let word = || select(WORDS);
    prop_oneof![
        (place(), word()).prop_map(|(place, word)| Edit::ReplaceWord(place, word)),
        (place(), word()).prop_map(|(place, word)| Edit::AddWord(place, word)),
        (select(ATTRIBUTES), word()).prop_map(|(name, word)| Edit::SetAttribute(name, word)),
        place().prop_map(Edit::RemoveAttribute),
        select(TAGS).prop_map(Edit::Rename),
        (place(), node()).prop_map(|(place, node)| Edit::Insert(place, node)),
        place().prop_map(Edit::Remove),
        place().prop_map(Edit::Swap),
        Just(Edit::Wrap),
        Just(Edit::Lift),
    ]
}

impl Node {
    /// The DOM file of the run that has this seed.
    fn file(&self, seed: u64) -> String {
        let mut file = String::new();
        self.write(0, &mut file);
        let drawn = |salt| align::hash((seed, salt));
        let values = [
            format!(":r{:x}:", drawn(0) % 4096),
            format!("{:08x}-3d52-4c7a-9a41-{:012x}", drawn(1) >> 32, drawn(2) >> 16),
            format!("css-1{:06x}", drawn(3) >> 40),
            format!("/main.a1{:06x}.js", drawn(4) >> 40),
            format!("http://localhost:{}/", 1024 + drawn(5) % 60_000),
        ];
        NOISE
            .iter()
            .zip(values)
            .fold(file, |file, (mark, value)| file.replace(mark, &value))
    }

    fn write(&self, indent: usize, file: &mut String) {
        match self {
            Self::Text(words) => *file += &format!("{:indent$}{}\n", "", words.join(" ")),
            Self::Element(tag, attributes, children) => {
                let attributes = attributes
                    .iter()
                    .map(|(name, words)| format!(" {name}=\"{}\"", words.join(" ")));
                *file += &format!("{:indent$}<{tag}{}>\n", "", attributes.collect::<String>());
                for child in children {
                    child.write(indent + 2, file);
                }
                *file += &format!("{:indent$}</{tag}>\n", "");
            }
        }
    }

    /// Returns every page that results from applying `edit` to one node of this page.
    fn edited(&self, edit: &Edit) -> Vec<Self> {
        let mut pages = Vec::from_iter(self.clone().with(edit).filter(|page| page != self));
        if let Self::Element(tag, attributes, children) = self {
            for (place, child) in children.iter().enumerate() {
                pages.extend(child.edited(edit).into_iter().map(|child| {
                    let mut children = children.clone();
                    children[place] = child;
                    Self::Element(tag, attributes.clone(), children)
                }));
            }
        }
        pages
    }

    /// This node with the edit made to it, if the edit fits a node of its kind.
    fn with(mut self, edit: &Edit) -> Option<Self> {
        let index_among = |place: &Index, count: usize| (count > 0).then(|| place.index(count));
        match (&mut self, edit.clone()) {
            (_, Edit::Wrap) => return Some(Self::Element("div", Vec::new(), vec![self])),
            (Self::Text(words), Edit::ReplaceWord(place, word)) => *place.get_mut(words) = word,
            (Self::Text(words), Edit::AddWord(place, word)) => words.insert(place.index(words.len() + 1), word),
            (Self::Element(_, attributes, _), Edit::SetAttribute(name, word)) => {
                match attributes.binary_search_by_key(&name, |(name, _)| name) {
                    Ok(place) => attributes[place].1[0] = word,
                    Err(place) => attributes.insert(place, (name, vec![word])),
                }
            }
            (Self::Element(_, attributes, _), Edit::RemoveAttribute(place)) => {
                attributes.remove(index_among(&place, attributes.len())?);
            }
            (Self::Element(tag, ..), Edit::Rename(name)) => *tag = name,
            (Self::Element(.., children), Edit::Insert(place, node)) => {
                children.insert(place.index(children.len() + 1), node);
            }
            (Self::Element(.., children), Edit::Remove(place)) => {
                children.remove(index_among(&place, children.len())?);
            }
            (Self::Element(.., children), Edit::Swap(place)) => {
                let place = index_among(&place, children.len())?;
                children.swap(0, place);
            }
            (Self::Element(.., children), Edit::Lift) => {
                let Self::Element(.., inner) = children.first_mut()? else {
                    return None;
                };
                let lifted = inner.pop()?;
                children.insert(1, lifted);
            }
            _ => return None,
        }
        Some(self)
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(20_260_704),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn noise_alone_is_no_change(page in page(), seeds: [u64; 2]) {
        let found = changes(&page.file(seeds[0]), &page.file(seeds[1]));
        prop_assert!(found.is_empty(), "{found:?}");
    }

    #[test]
    fn any_single_edit_is_reported(page in page(), edit in edit(), place: Index, seeds: [u64; 2]) {
        let pages = page.edited(&edit);
        prop_assume!(!pages.is_empty());
        let found = changes(&page.file(seeds[0]), &place.get(&pages).file(seeds[1]));
        let kinds: Vec<_> = found.iter().map(|change| change.kind).collect();
        match edit {
            Edit::ReplaceWord(..) | Edit::AddWord(..) => prop_assert_eq!(kinds, [ChangeKind::Text]),
            Edit::SetAttribute(..) | Edit::RemoveAttribute(_) => prop_assert_eq!(kinds, [ChangeKind::Attribute]),
            Edit::Insert(..) => prop_assert_eq!(kinds, [ChangeKind::Added]),
            Edit::Remove(_) => prop_assert_eq!(kinds, [ChangeKind::Removed]),
            Edit::Rename(_) | Edit::Swap(_) | Edit::Wrap | Edit::Lift => prop_assert!(!kinds.is_empty()),
        }
    }

    #[test]
    fn a_replaced_word_is_all_that_is_picked_out(page in page(), word: Index, place: Index, seeds: [u64; 2]) {
        let pages = page.edited(&Edit::ReplaceWord(word, "teapot"));
        prop_assume!(!pages.is_empty());
        let found = changes(&page.file(seeds[0]), &place.get(&pages).file(seeds[1]));
        let words = found.iter().flat_map(|change| &change.words);
        let picked: Vec<_> = words.filter(|words| words.state != State::Same).map(|words| &words.text).collect();
        prop_assert!(matches!(picked[..], [was, now] if !was.contains(' ') && now == "teapot"), "{found:?}");
    }

    #[test]
    fn a_damaged_file_is_compared_without_a_panic(old in r#"[<>/="a é&;:\n]{0,60}"#, new in r#"[<>/="a é&;:\n]{0,60}"#) {
        prop_assert!(!changes(&old, &(new + "\nteapot")).is_empty());
    }
}
