//! A tab's frames: their parents, their addresses, and the session through which each is reached.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use crate::record::browser::cdp::Session;
use crate::system::locked::Locked;

/// How long a subframe has to answer. A frame that is stuck must not prevent the rest of the page from being captured.
pub(crate) const FRAME_DEADLINE: Duration = Duration::from_secs(2);

pub(crate) struct FrameTree {
    main_id: String,
    by_id: Mutex<HashMap<String, Frame>>,
    /// The id of the frame in which an element last took the focus.
    focused_id: Mutex<String>,
}

pub(crate) struct Frame {
    /// The id of the parent frame. The main frame has none.
    pub(crate) parent: Option<String>,
    pub(crate) url: String,
    /// The recorder's session on the target that renders the frame.
    pub(crate) session: Session,
}

pub(crate) struct FrameAddress {
    pub(crate) id: String,
    pub(crate) url: String,
}

/// A frame that lives in another process than its parent, and so has a session of its own.
pub(crate) struct RemoteFrame {
    pub(crate) id: String,
    pub(crate) session: Session,
}

impl FrameTree {
    pub(super) fn new(main_id: String, main_frame: Frame) -> Self {
        Self {
            by_id: Mutex::new(HashMap::from([(main_id.clone(), main_frame)])),
            main_id,
            focused_id: Mutex::default(),
        }
    }

    pub(crate) fn is_main(&self, id: &str) -> bool {
        id == self.main_id
    }

    pub(crate) fn address_of(&self, id: &str) -> Option<String> {
        self.by_id.locked().get(id).map(|frame| frame.url.clone())
    }

    /// The address of the frame that has the keyboard focus.
    pub(crate) fn focused_address(&self) -> String {
        let focused = self.focused_id.locked().clone();
        let address = self.address_of(&focused).or_else(|| self.address_of(&self.main_id));
        address.unwrap_or_default()
    }

    /// The address of every frame, the main one included, in no order.
    pub(crate) fn addresses(&self) -> Vec<FrameAddress> {
        let mut addresses = Vec::new();
        for (id, frame) in self.by_id.locked().iter() {
            addresses.push(FrameAddress {
                id: id.clone(),
                url: frame.url.clone(),
            });
        }
        addresses
    }

    pub(crate) fn parent_of(&self, id: &str) -> Option<String> {
        self.by_id.locked().get(id)?.parent.clone()
    }

    pub(super) fn session_of(&self, id: &str) -> Option<Session> {
        self.by_id.locked().get(id).map(|frame| frame.session.clone())
    }

    pub(crate) fn remote_frames(&self) -> Vec<RemoteFrame> {
        let frames = self.by_id.locked();
        let mut remote_frames = Vec::new();
        for (id, frame) in frames.iter() {
            let parent = frame.parent.as_ref().and_then(|parent| frames.get(parent));
            if parent.is_some_and(|parent| parent.session.id != frame.session.id) {
                remote_frames.push(RemoteFrame {
                    id: id.clone(),
                    session: frame.session.clone(),
                });
            }
        }
        remote_frames
    }

    pub(crate) fn insert(&self, id: String, frame: Frame) {
        self.by_id.locked().insert(id, frame);
    }

    pub(crate) fn insert_if_new(&self, id: String, frame: Frame) {
        self.by_id.locked().entry(id).or_insert(frame);
    }

    /// Notes that a frame has a new document. If it is the main frame, the subframes in the same session are removed,
    /// since they belonged to the old document.
    pub(crate) fn replace_document(&self, id: String, frame: Frame) {
        let mut frames = self.by_id.locked();
        if self.is_main(&id) {
            frames.retain(|_, old| old.session.id != frame.session.id);
        }
        frames.insert(id, frame);
    }

    pub(crate) fn set_address(&self, id: &str, url: String) {
        if let Some(frame) = self.by_id.locked().get_mut(id) {
            frame.url = url;
        }
    }

    pub(crate) fn set_focused(&self, id: &str) {
        id.clone_into(&mut self.focused_id.locked());
    }

    pub(crate) fn remove(&self, id: &str) {
        self.by_id.locked().remove(id);
    }

    pub(crate) fn remove_all_in(&self, session: &str) {
        self.by_id.locked().retain(|_, frame| *frame.session.id != *session);
    }
}
