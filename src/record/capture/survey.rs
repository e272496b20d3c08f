//! Asks the observer script in each frame for what a DOM snapshot lacks, most importantly the areas and fields that a
//! capture must hide.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::Value;

use super::boxes::FrameDetails;
use super::dom::FilledField;
use crate::model::run::{Rect, Viewport};
use crate::record::browser::cdp::CallError;
use crate::record::page::{Page, is_sensitive};

/// One frame's answer, or the answers of all a page's frames together.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Survey {
    /// How long the page has gone without a change.
    pub(super) still_ms: u64,
    pub(super) viewport: Option<Viewport>,
    /// The areas that the screenshot must not show.
    pub(super) masks: Vec<Rect>,
    /// The fields that have a value, which may be a secret.
    pub(super) fields: Vec<FilledField>,
    /// For each `font-family`, the font that its text was drawn in.
    pub(super) fonts: BTreeMap<String, String>,
    /// Whether the main frame's document is still being parsed.
    pub(super) is_loading: bool,
    /// Whether a document is too large for a DOM snapshot.
    pub(super) is_too_large: bool,
    /// One frame's outline and details. They move to the fields below as the answers are merged.
    outline: Option<u32>,
    #[serde(flatten)]
    details: FrameDetails,
    /// The outline of each frame, sorted. It is empty if the main frame has none.
    #[serde(skip)]
    pub(super) outlines: Vec<u32>,
    #[serde(skip)]
    pub(super) details_by_frame: HashMap<String, FrameDetails>,
}

/// The observer's methods that answer with a [`Survey`].
#[derive(Clone, Copy)]
pub(super) enum Question {
    /// Asks for everything, for a capture. The observer reports later changes against this state.
    Survey,
    /// Asks only what to hide, without resetting the observer's change tracking.
    Concealed,
}

/// Surveys every frame. Sends the questions at once, not when first polled.
///
/// If the `mask` setting has selectors, a subframe that does not respond is hidden entirely, and it is an error if the
/// main frame does not respond.
pub(super) fn ask(page: &Page, question: Question) -> impl Future<Output = Result<Survey, CallError>> {
    let script = match question {
        Question::Survey => "webwitnessObserver.survey()",
        Question::Concealed => "webwitnessObserver.concealed()",
    };
    let mut calls = Vec::new();
    for observer in page.contexts(|context| context.is_observer) {
        let call = page.evaluate(&observer, script);
        calls.push((observer.frame, call));
    }
    async move {
        let mut answers_by_frame = HashMap::new();
        for (frame, call) in calls {
            answers_by_frame.insert(frame, call.await.map(Survey::from_answer));
        }
        merge(page, answers_by_frame).await
    }
}

impl Survey {
    fn from_answer(answer: Value) -> Self {
        serde_json::from_value(answer).unwrap_or_default()
    }
}

/// Combines the frames' surveys into one, and converts each subframe's masks to the coordinates of the tab's viewport.
async fn merge(
    page: &Page,
    mut answers_by_frame: HashMap<String, Result<Survey, CallError>>,
) -> Result<Survey, CallError> {
    let mut whole = match answers_by_frame.remove(&page.id) {
        Some(Ok(survey)) => survey,
        Some(Err(error)) if page.has_masks => {
            return Err(CallError::Refused(format!("`mask` cannot be applied: {error}")));
        }
        None if page.has_masks => {
            return Err(CallError::Refused(
                "`mask` cannot be applied where no script runs".into(),
            ));
        }
        Some(Err(_)) | None => Survey::default(),
    };
    let main_details = std::mem::take(&mut whole.details);
    whole.details_by_frame.insert(page.id.clone(), main_details);
    if let Some(outline) = whole.outline {
        let of_subframes = answers_by_frame.values().flatten().filter_map(|survey| survey.outline);
        whole.outlines = of_subframes.chain([outline]).collect();
        whole.outlines.sort_unstable();
    }
    whole.is_too_large |= answers_by_frame.values().flatten().any(|survey| survey.is_too_large);

    for frame in page.frames.addresses() {
        if frame.id == page.id {
            continue;
        }
        let survey = answers_by_frame.remove(&frame.id).and_then(Result::ok);
        if is_sensitive(&frame.url) || (page.has_masks && survey.is_none()) {
            whole.masks.extend(page.frames.possible_area_of(&frame.id, None).await);
        } else if let Some(survey) = survey {
            whole.fields.extend(survey.fields);
            whole.fonts.extend(survey.fonts);
            whole.details_by_frame.insert(frame.id.clone(), survey.details);
            for mask in survey.masks {
                whole
                    .masks
                    .extend(page.frames.possible_area_of(&frame.id, Some(mask)).await);
            }
        }
    }
    Ok(whole)
}
