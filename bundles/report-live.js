// This file is generated from src/present/page/live.js by scripts/bundle. Do not edit it.
/*
It includes dom-accessibility-api 0.7.1, under this licence:

MIT License

Copyright (c) 2020 Sebastian Silbermann

Permission is hereby granted, free of charge, to any person obtaining a copy
of this software and associated documentation files (the "Software"), to deal
in the Software without restriction, including without limitation the rights
to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
copies of the Software, and to permit persons to whom the Software is
furnished to do so, subject to the following conditions:

The above copyright notice and this permission notice shall be included in all
copies or substantial portions of the Software.

THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
SOFTWARE.
*/
(() => {
"use strict";
(function() {
	const documentParsed = new Promise((resolve) => {
		if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", resolve);
		else resolve(null);
	});
	const assetSource = { async get(key) {
		if (!document.getElementById(key)?.nextSibling) await documentParsed;
		const element = document.getElementById(key);
		if (!element) return { absent: "the report was cut short" };
		return {
			base64: element.textContent,
			...element.dataset
		};
	} };
	async function loadScreenshot(key) {
		const image = new Image();
		image.src = `data:image/png;base64,${await loadBase64(key)}`;
		await new Promise((resolve, reject) => {
			image.onload = resolve;
			image.onerror = () => reject(new Error("The screenshot is damaged."));
		});
		return image;
	}
	async function loadBytes(key) {
		const gzipped = Uint8Array.from(atob(await loadBase64(key)), (character) => character.charCodeAt(0));
		const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
		return new Uint8Array(await new Response(stream).arrayBuffer());
	}
	async function loadText(key) {
		return new TextDecoder().decode(await loadBytes(key));
	}
	async function loadJson(key) {
		return JSON.parse(await loadText(key));
	}
	async function loadBase64(key) {
		const { base64 = "", same, absent } = await assetSource.get(key);
		if (absent) throw new Error(`Not shown: ${absent}`);
		return same ? loadBase64(same) : base64;
	}
	const ITEMS_PER_PAGE = 200;
	const COPY_NOTICE_MS = 2e3;
	const MAX_SHOWN_URL = 2e3;
	const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";
	const ICONS = {
		good: "M3 8.5l3.3 3.3L13 4.7",
		bad: "M4 4l8 8M12 4l-8 8",
		warn: "M8 3v6M8 12.5v.1",
		live: "M1.5 8h3l2-5l3 10l2-5h3",
		blocked: `${RING}M3.6 3.6l8.8 8.8`,
		write: "M8 11V2.5M4.5 6L8 2.5L11.5 6M2.5 13.5h11",
		error: `${RING}M8 5v3.5M8 11v.1`,
		failed: "M2 5h11M10.5 2.5L13 5l-2.5 2.5M14 11h-3M8 11H7M4.5 9l-3 4M1.5 9l3 4",
		caution: "M8 2.2L1.7 13.3h12.6zM8 6.7v3M8 11.5v.1",
		changed: "M8 2.5v7M4.5 6h7M4.5 13h7",
		previous: "M10 3.5L5.5 8l4.5 4.5",
		next: "M6 3.5L10.5 8L6 12.5",
		play: "M5 3v10l8-5z",
		pause: "M5.5 3.5v9M10.5 3.5v9",
		theme: `${RING}v12.5M8 5h5M8 8h6M8 11h5`,
		keys: "M1.5 4h13v8.5h-13zM5.5 10h5M4.5 7h.1M8 7h.1M11.5 7h.1",
		search: "M7 2a5 5 0 1 0 0 10A5 5 0 0 0 7 2M10.7 10.7L14 14",
		eye: "M1 8c1.7-3.2 4-4.7 7-4.7s5.3 1.5 7 4.7c-1.7 3.2-4 4.7-7 4.7s-5.3-1.5-7-4.7M8 6.3a1.7 1.7 0 1 0 0 3.4a1.7 1.7 0 0 0 0-3.4"
	};
	const shortcuts = new Map();
	function h(tag, properties = "", ...children) {
		const element = document.createElement(tag);
		if (typeof properties !== "string") Object.assign(element, properties);
		else if (properties) element.className = properties;
		return fill(element, ...children);
	}
	function fill(element, ...children) {
		element.replaceChildren();
		for (const child of children.flat()) if (child instanceof Node) element.append(child);
		else if (child) element.append(escapeInvisible(String(child)));
		return element;
	}
	function icon(name) {
		const namespace = "http://www.w3.org/2000/svg";
		const svg = document.createElementNS(namespace, "svg");
		svg.setAttribute("viewBox", "0 0 16 16");
		svg.ariaHidden = "true";
		const path = document.createElementNS(namespace, "path");
		path.setAttribute("d", ICONS[name]);
		return fill(svg, path);
	}
	function iconButton(name, label, onclick) {
		return h("button", {
			className: "icon",
			title: label,
			ariaLabel: label,
			onclick
		}, icon(name));
	}
	function switcher(labels, onchoice) {
		const buttons = labels.map((label, index) => h("button", {
			ariaPressed: String(index === 0),
			onclick: () => choose(index)
		}, label));
		function choose(chosen) {
			for (const [index, button] of buttons.entries()) button.ariaPressed = String(index === chosen);
			onchoice(chosen);
		}
		return {
			element: h("div", "switcher", buttons),
			choose
		};
	}
	function pagedList(items, initialCount, render) {
		const moreButton = h("button", {
			className: "more",
			onclick: () => showNext(ITEMS_PER_PAGE)
		});
		const list = h("div", "list", moreButton);
		let shown = 0;
		function showNext(count) {
			const next = items.slice(shown, shown + count);
			shown += count;
			moreButton.before(...next.map((item) => render(item)));
			if (shown < items.length) fill(moreButton, `${formatNumber(items.length - shown)} more`);
			else moreButton.remove();
		}
		showNext(items.length === initialCount + 1 ? initialCount + 1 : initialCount);
		return list;
	}
	function definitionList(pairs) {
		return h("dl", "facts", pairs.filter(([, value]) => value || value === "").flatMap(([name, value]) => [h("dt", "", name), h("dd", "", value)]));
	}
	function asyncContent(content) {
		const placeholder = h("div", { ariaBusy: "true" });
		content.catch((error) => mutedText(error.message)).then((children) => {
			fill(placeholder, children);
			placeholder.ariaBusy = null;
		});
		return placeholder;
	}
	function mutedText(text) {
		return h("p", "quiet", text);
	}
	function scrollable(...content) {
		return h("pre", {
			className: "scrollable",
			tabIndex: 0
		}, ...content);
	}
	function copyButton(label, getText) {
		const button = h("button", {
			className: "action",
			ariaLive: "polite"
		}, label);
		button.onclick = async () => {
			const text = await getText();
			try {
				await navigator.clipboard.writeText(text);
				fill(button, "Copied");
			} catch {
				fill(button, "Select it to copy it");
			}
			setTimeout(() => fill(button, label), COPY_NOTICE_MS);
		};
		return button;
	}
	function address(url) {
		const [, host, path, query] = /^(?:https?:\/\/)?((?:\w+:\/\/)?[^/?]*)([^?]*)(.*)$/s.exec(url.slice(0, MAX_SHOWN_URL)) ?? [];
		const place = h("span", "place", addressPart("pathname", path), addressPart("query", query));
		return h("span", "address", h("span", "host", host), place);
	}
	function formatNumber(count) {
		return count.toLocaleString("en");
	}
	function counted(count, noun) {
		return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
	}
	function formatBytes(bytes) {
		if (bytes < 1e3) return `${bytes} B`;
		if (bytes < 1e6) return `${(bytes / 1e3).toFixed(1)} kB`;
		return `${(bytes / 1e6).toFixed(1)} MB`;
	}
	function formatDuration(ms) {
		if (ms < 1e3) return `${Math.round(ms)} ms`;
		if (ms < 6e4) return `${(ms / 1e3).toFixed(1)} s`;
		return `${Math.floor(ms / 6e4)} min ${Math.floor(ms % 6e4 / 1e3)} s`;
	}
	function addressPart(className, text) {
		return text && h("span", className, h("bdi", { dir: "ltr" }, text));
	}
	function escapeInvisible(text) {
		return text.replace(/[^\P{Cc}\t\n\r]|[\u202a-\u202e\u2066-\u2069]/gu, (found) => `\\u{${found.charCodeAt(0).toString(16)}}`);
	}
	const SCREEN_POLL_MS = 80;
	const MAX_INPUTS_PER_REQUEST = 10;
	const PASTE_CHUNK = /[^]{1,500}/gu;
	const MOUSE_EVENTS = {
		mousedown: "mousePressed",
		mouseup: "mouseReleased",
		mousemove: "mouseMoved",
		wheel: "mouseWheel"
	};
	const MODIFIER_BITS = {
		alt: 1,
		control: 2,
		meta: 4,
		shift: 8
	};
	function handedTab(id, callServer) {
		const picture = h("img", {
			alt: "The agent's tab",
			draggable: false
		});
		const keyField = h("textarea", {
			ariaLabel: "Keys for the agent's tab; Escape leaves it",
			autocomplete: "off",
			spellcheck: false
		});
		const status = mutedText("");
		const tabAddress = h("p", "code tab-address");
		const prompt = h("div", "tab-prompt");
		const element = h("div", "card handed", status, tabAddress, prompt, h("div", "screen", picture, keyField));
		let shownPrompt = "";
		let hasHeldRequests = false;
		const unsent = [];
		let tabWidth = 0;
		let isSending = false;
		let isClosed = false;
		async function pollScreen() {
			while (!isClosed) {
				let statusText = "Click in the picture to use the tab. What you type is not recorded. Escape takes the keyboard back.";
				try {
					const screen = await callServer(`screen/${id}`);
					if (tabAddress.textContent !== screen.address) fill(tabAddress, screen.address);
					showPrompt(screen);
					if (screen.jpeg) {
						picture.src = `data:image/jpeg;base64,${screen.jpeg}`;
						tabWidth = screen.width;
					}
				} catch (error) {
					statusText = `The tab does not show: ${error instanceof Error ? error.message : error}`;
				}
				if (hasHeldRequests) statusText = "The page waits for your answer to a held request.";
				if (status.textContent !== statusText) fill(status, statusText);
				await new Promise((resolve) => setTimeout(resolve, SCREEN_POLL_MS));
			}
		}
		function showPrompt({ dialog, options }) {
			const wanted = JSON.stringify([dialog, options]);
			if (wanted === shownPrompt) return;
			shownPrompt = wanted;
			const button = (label, input) => h("button", {
				className: "action",
				onclick: () => send(input())
			}, label);
			if (!dialog) {
				fill(prompt, options.length > 0 && "Choose:", options.map((label, index) => button(label, () => ({
					kind: "choice",
					index
				}))));
				return;
			}
			const [kind, message] = dialog;
			const field = h("input", { ariaLabel: "Your answer" });
			const answer = (accept) => () => ({
				kind: "dialog",
				accept,
				text: field.value
			});
			fill(prompt, `The page says: ${message}`, kind === "prompt" && field, button("OK", answer(true)), kind !== "alert" && button("Cancel", answer(false)));
		}
		async function send(input) {
			if (input.event === "mouseMoved" && unsent.at(-1)?.event === "mouseMoved") unsent.pop();
			unsent.push(input);
			if (isSending) return;
			isSending = true;
			while (unsent.length) {
				const batch = unsent.splice(0, MAX_INPUTS_PER_REQUEST);
				await callServer(`touch/${id}`, batch).catch(() => {});
			}
			isSending = false;
		}
		function onMouse(event) {
			event.preventDefault();
			if (event.type === "mousedown") keyField.focus({ preventScroll: true });
			const box = picture.getBoundingClientRect();
			send({
				kind: "mouse",
				event: MOUSE_EVENTS[event.type],
				at: [event.clientX - box.x, event.clientY - box.y].map((length) => length * tabWidth / box.width),
				button: mouseButtonOf(event),
				clicks: event.detail,
				wheel: event instanceof WheelEvent ? [event.deltaX, event.deltaY] : [0, 0],
				modifiers: modifierBitsOf(event)
			});
		}
		function onKey(event) {
			const { key, code, keyCode } = event;
			event.stopPropagation();
			const isComposing = event.isComposing || [
				"Process",
				"Dead",
				"Unidentified"
			].includes(key);
			const isPaste = isKeyboardCommand(event) && key === "v";
			if (isComposing || isPaste) return;
			event.preventDefault();
			if (key === "Escape") keyField.blur();
			const text = textTypedBy(event);
			const modifiers = text ? modifierBitsOf(event) & MODIFIER_BITS.shift : modifierBitsOf(event);
			send({
				kind: "key",
				is_down: event.type === "keydown",
				key,
				code,
				key_code: keyCode,
				text,
				modifiers
			});
		}
		function onText(event) {
			if (event instanceof InputEvent && event.isComposing) return;
			for (const text of keyField.value.match(PASTE_CHUNK) ?? []) send({
				kind: "text",
				text
			});
			keyField.value = "";
		}
		function close() {
			isClosed = true;
			element.remove();
		}
		for (const type of Object.keys(MOUSE_EVENTS)) picture.addEventListener(type, onMouse, { passive: false });
		picture.oncontextmenu = (event) => event.preventDefault();
		keyField.onkeydown = onKey;
		keyField.onkeyup = onKey;
		keyField.oninput = onText;
		keyField.addEventListener("compositionend", onText);
		pollScreen();
		const noteHeldRequests = (areHeld) => {
			hasHeldRequests = areHeld;
		};
		return {
			id,
			element,
			close,
			noteHeldRequests
		};
	}
	function mouseButtonOf({ type, button, buttons }) {
		if (type === "mousedown" || type === "mouseup") return [
			"left",
			"middle",
			"right"
		][button] ?? "none";
		return (buttons & 1) !== 0 ? "left" : "none";
	}
	function modifierBitsOf(event) {
		let bits = 0;
		if (event.altKey) bits |= MODIFIER_BITS.alt;
		if (event.ctrlKey) bits |= MODIFIER_BITS.control;
		if (event.metaKey) bits |= MODIFIER_BITS.meta;
		if (event.shiftKey) bits |= MODIFIER_BITS.shift;
		return bits;
	}
	function isKeyboardCommand({ metaKey, ctrlKey, altKey }) {
		return metaKey || ctrlKey && !altKey;
	}
	function textTypedBy(event) {
		if (event.type !== "keydown" || isKeyboardCommand(event)) return "";
		if (event.key === "Enter") return "\r";
		return [...event.key].length === 1 ? event.key : "";
	}
	let historyEntryRemoved = Promise.resolve();
	function openDialog(kind, title, ...content) {
		const heading = h("h2", "", title);
		const dialog = h("dialog", {
			className: kind,
			ariaLabel: heading.textContent
		}, h("div", "heading", heading, iconButton("bad", "Close", dismiss)), h("div", {
			className: "content",
			tabIndex: 0
		}, ...content));
		const listeners = new AbortController();
		let hasHistoryEntry = false;
		historyEntryRemoved.then(addHistoryEntry);
		function addHistoryEntry() {
			if (!dialog.open) return;
			history.pushState(null, "");
			hasHistoryEntry = true;
			addEventListener("popstate", () => dialog.close(), { signal: listeners.signal });
		}
		function dismiss() {
			if (hasHistoryEntry && dialog.open) {
				historyEntryRemoved = new Promise((resolve) => addEventListener("popstate", resolve, { once: true }));
				history.back();
			}
			dialog.close();
		}
		dialog.oncancel = dismiss;
		dialog.onclick = ({ target }) => {
			if (target === dialog) dismiss();
			else if (target instanceof Element && target.closest("a")) dialog.close();
		};
		dialog.onclose = () => {
			listeners.abort();
			dialog.remove();
		};
		document.body.append(dialog);
		dialog.showModal();
		return dialog;
	}
	const numbers = new Map();
	function numberWithinTests(steps) {
		for (const [test, ofTest] of Map.groupBy(steps, ({ test }) => test ?? null)) {
			if (test === null) continue;
			for (const [index, { name }] of ofTest.entries()) numbers.set(name, index + 1);
		}
	}
	function shownNumber(name) {
		return numbers.get(name) ?? name;
	}
	const SPARE_ROWS = 8;
	function searchableTable({ id, title, noun, columns, filters, searchText, render }) {
		let items = [];
		const filterNames = Object.keys(filters);
		const defaultFilter = filterNames[0];
		let activeFilter = defaultFilter;
		const searchField = h("input", {
			type: "search",
			placeholder: "Filter, or -word to leave out",
			ariaLabel: `Filter ${noun}s`,
			oninput: () => refresh({ scrollToTop: true })
		});
		const filterButtons = filterNames.map((name) => h("button", {
			name,
			onclick: () => chooseFilter(name)
		}));
		const bar = h("div", "bar", h("div", "switcher", filterButtons), searchField);
		const heading = h("div", "row heading", Object.entries(columns).map(([className, label]) => h("span", className, label)));
		const rows = virtualList(render);
		const emptyNotice = mutedText("");
		const tally = h("span", {
			className: "tally",
			role: "status"
		});
		const card = h("div", "card table", bar, heading, rows.element, emptyNotice);
		function update(newItems) {
			items = newItems;
			refresh({ scrollToTop: false });
		}
		function chooseFilter(name) {
			activeFilter = name;
			refresh({ scrollToTop: true });
		}
		function refresh({ scrollToTop }) {
			const terms = filterTermsIn(searchField.value);
			const found = terms.length ? items.filter((item) => matchesFilterTerms(searchText(item).toLowerCase(), terms)) : items;
			refreshFilterButtons(found);
			const shown = found.filter(filters[activeFilter]);
			fill(tally, shown.length < items.length && `${formatNumber(shown.length)} of `, counted(items.length, noun));
			fill(emptyNotice, items.length ? "Nothing matches." : `No ${noun}s.`);
			emptyNotice.hidden = shown.length > 0;
			heading.hidden = !shown.length;
			bar.hidden = !items.length;
			rows.show(shown, { scrollToTop });
		}
		function refreshFilterButtons(found) {
			for (const button of filterButtons) {
				const { name } = button;
				fill(button, name, h("span", "count", formatNumber(found.filter(filters[name]).length)));
				button.ariaPressed = String(name === activeFilter);
				button.hidden = name !== activeFilter && name !== defaultFilter && !items.some(filters[name]);
			}
		}
		return {
			element: h("section", { id }, h("header", "", h("h2", "", title), tally), card),
			searchField,
			update
		};
	}
	function filterTermsIn(typed) {
		return typed.toLowerCase().split(/\s+/).filter((word) => word && word !== "-");
	}
	function matchesFilterTerms(text, terms) {
		return terms.every((term) => term.startsWith("-") ? !text.includes(term.slice(1)) : text.includes(term));
	}
	function virtualList(render) {
		let items = [];
		const drawn = new Map();
		const sheet = h("div", "sheet");
		const element = h("div", {
			className: "window",
			onscroll: draw,
			onkeydown: moveRowFocus
		}, sheet);
		new ResizeObserver(draw).observe(element);
		function show(newItems, { scrollToTop }) {
			items = newItems;
			drawn.clear();
			sheet.replaceChildren();
			sheet.style.setProperty("--rows", String(items.length));
			if (scrollToTop) element.scrollTop = 0;
			draw();
		}
		function draw() {
			const rowHeight = parseFloat(getComputedStyle(element).getPropertyValue("--row")) || 1;
			const first = Math.max(0, Math.floor(element.scrollTop / rowHeight) - SPARE_ROWS);
			const end = Math.min(items.length, first + Math.ceil(element.clientHeight / rowHeight) + 16);
			for (const [index, row] of drawn) {
				if (index >= first && index < end) continue;
				row.remove();
				drawn.delete(index);
			}
			for (let index = end - 1; index >= first; index--) {
				if (drawn.has(index)) continue;
				const row = render(items[index]);
				row.style.setProperty("--index", String(index));
				sheet.insertBefore(row, drawn.get(index + 1) ?? null);
				drawn.set(index, row);
			}
		}
		return {
			element,
			show
		};
	}
	function moveRowFocus(event) {
		const row = document.activeElement;
		let neighbour;
		if (event.key === "ArrowDown") neighbour = row?.nextElementSibling;
		if (event.key === "ArrowUp") neighbour = row?.previousElementSibling;
		if (!(neighbour instanceof HTMLElement)) return;
		event.preventDefault();
		neighbour.scrollIntoView({ block: "nearest" });
		neighbour.focus();
	}
	function consoleTable() {
		return searchableTable({
			id: "console",
			title: "Console",
			noun: "message",
			columns: {
				step: "Step",
				level: "Level",
				text: "Message"
			},
			filters: {
				All: () => true,
				Errors: isError,
				Warnings: (message) => message.level === "warning"
			},
			searchText: (message) => [
				message.kind,
				message.level,
				message.text,
				message.location
			].join(" "),
			render: messageRow
		});
	}
	function isError(message) {
		return message.level === "error";
	}
	function messageRow(message) {
		return h("button", {
			className: "row message",
			onclick: () => openMessage(message)
		}, h("span", "step", shownNumber(message.step)), h("span", "level", h("span", `pill ${labelClass(message)}`, messageLabel(message))), h("span", "text", message.text.slice(0, 500)));
	}
	function openMessage(message) {
		const downloadFacts = Object.entries(message.download ?? {});
		openDialog("drawer", messageLabel(message), h("pre", "", message.text, message.stack && `\n${message.stack}`), definitionList([
			["Step", message.step],
			["Location", message.location],
			...downloadFacts
		]));
	}
	function messageLabel(message) {
		return message.kind === "console" ? message.level : message.kind;
	}
	function labelClass(message) {
		if (isError(message)) return "bad";
		return message.level === "warning" ? "warn" : "";
	}
	function framed({ label, image, outlines = [], span }, picture) {
		const size = span ?? {
			width: image?.naturalWidth ?? 1,
			height: image?.naturalHeight ?? 1
		};
		const content = picture ?? h("img", {
			src: image?.src,
			alt: `Screenshot: ${label}`
		});
		const outlineClass = span ? "outline" : "outline region";
		const frame = h("div", "frame", content, outlines.map((box) => placed(h("div", outlineClass), box, size)));
		frame.style.setProperty("--aspect", String(size.width / size.height));
		frame.style.setProperty("--width", `${image?.naturalWidth}px`);
		return frame;
	}
	function placed(outline, box, size) {
		outline.style.left = `${100 * box.x / size.width}%`;
		outline.style.top = `${100 * box.y / size.height}%`;
		outline.style.width = `${100 * box.width / size.width}%`;
		outline.style.height = `${100 * box.height / size.height}%`;
		return outline;
	}
	const LAYOUT_UNITS = 64;
	const NAMED_ENTITIES = {
		amp: "&",
		lt: "<",
		gt: ">",
		quot: "\""
	};
	async function loadPage(keys) {
		const nodes = parseDomFile(await loadText(keys.dom));
		const layout = keys.layout ? await loadJson(keys.layout).catch(() => null) : null;
		if (layout?.node_count !== nodes.length) return {
			nodes,
			drawn: []
		};
		return {
			nodes,
			drawn: attachLayout(layout, nodes),
			viewport: layout.viewport
		};
	}
	function unescaped(text) {
		return text.replace(/&(amp|lt|gt|quot|#\d{1,4});/g, (_, name) => NAMED_ENTITIES[name] ?? String.fromCharCode(Number(name.slice(1))));
	}
	function selfAndAncestors(node) {
		const lineage = [node];
		for (let ancestor = node.parent; ancestor; ancestor = ancestor.parent) lineage.push(ancestor);
		return lineage;
	}
	function isFrameElement({ tag }) {
		return tag === "iframe" || tag === "frame";
	}
	function elementAt(page, x, y) {
		let topmost;
		for (const drawn of page.drawn) if (drawn.paintOrder >= (topmost?.paintOrder ?? -1) && isSeenAtPoint(drawn, x, y)) topmost = drawn;
		if (!topmost) return void 0;
		const elements = selfAndAncestors(topmost.node).filter(({ tag }) => tag);
		return elements.find(({ tag }) => tag === "svg") ?? elements[0];
	}
	function isSeenAtPoint(drawn, x, y) {
		const { box, style, isText } = drawn;
		if (!boxContainsPoint(box, x, y) || style.visibility !== "visible") return false;
		if (!isText && style["pointer-events"] === "none" && style["background-color"] === "rgba(0, 0, 0, 0)") return false;
		return clippingAncestorsOf(drawn).every((ancestor) => boxContainsPoint(ancestor.box, x, y));
	}
	function boxContainsPoint(box, x, y) {
		return x >= box.x && y >= box.y && x < box.x + box.width && y < box.y + box.height;
	}
	function clippingAncestorsOf(drawn) {
		const clipping = [];
		let position = drawn.isText ? "static" : drawn.style.position;
		for (let ancestor = drawn.parent; ancestor && position !== "fixed"; ancestor = ancestor.parent) {
			if (position === "absolute" && ancestor.style.position === "static") continue;
			if (ancestor.style.overflow !== "visible" && !["html", "body"].includes(ancestor.node.tag)) clipping.push(ancestor);
			position = ancestor.style.position;
		}
		return clipping;
	}
	function parseDomFile(file) {
		const nodes = [];
		const openElements = [];
		for (const line of file.split("\n")) {
			const indent = line.search(/[^ ]/);
			const source = line.slice(indent);
			if (indent < 0 || source.startsWith("</")) continue;
			while (openElements.length && openElements[openElements.length - 1].indent >= indent) openElements.pop();
			const parent = openElements.at(-1)?.node;
			const node = parseDomLine(source, parent);
			parent?.children.push(node);
			nodes.push(node);
			if (node.tag) openElements.push({
				indent,
				node
			});
		}
		return nodes;
	}
	function parseDomLine(source, parent) {
		const tag = /^<([^ >]*)/.exec(source)?.[1] ?? "";
		const attributeMatches = tag ? [...source.matchAll(/ ([^ ="]+)="([^"]*)"/g)] : [];
		const attributes = new Map(attributeMatches.map(([, name, value]) => [name, unescaped(value)]));
		return {
			tag,
			text: unescaped(source),
			attributes,
			parent,
			children: []
		};
	}
	function attachLayout(layout, nodes) {
		const styles = [];
		for (const differences of layout.styles) styles.push({
			...layout.styles[0],
			...differences
		});
		const totals = {
			node: 0,
			paint_order: 0,
			x: 0,
			y: 0,
			width: 0,
			height: 0
		};
		const columns = Object.keys(totals);
		const boxes = [];
		for (const [index, distanceToParent] of layout.parent.entries()) {
			for (const column of columns) totals[column] += layout[column][index];
			const node = nodes[totals.node - 1];
			const parent = distanceToParent ? boxes[index - distanceToParent] : void 0;
			const isText = layout.style[index] < 0;
			const style = (isText ? parent?.style : styles[layout.style[index]]) ?? {};
			const drawn = {
				node,
				isText,
				box: {
					x: totals.x / LAYOUT_UNITS - layout.viewport.x,
					y: totals.y / LAYOUT_UNITS - layout.viewport.y,
					width: totals.width / LAYOUT_UNITS,
					height: totals.height / LAYOUT_UNITS
				},
				parent,
				paintOrder: totals.paint_order,
				style
			};
			boxes.push(drawn);
			if (index in layout.pseudo) {
				node.generated ??= new Map();
				node.generated.set(`::${layout.pseudo[index]}`, {
					text: layout.content?.[index] ?? "",
					style
				});
			} else node.drawn = drawn;
		}
		return boxes;
	}
	const NEAR_CHILDREN = 100;
	const TREE_ROW_HEIGHT = 24;
	const MAX_TREE_ROW_TEXT = 300;
	function domTree(roots, onchoice, onhover) {
		const expanded = new Set(roots.flatMap((root) => [root, ...root.children.filter(({ tag }) => tag === "body")]));
		const element = h("div", {
			className: "tree",
			role: "tree",
			ariaLabel: "The DOM",
			onkeydown,
			onpointerleave: () => onhover()
		});
		let shown = [];
		let chosen = roots[0];
		function show(node) {
			chosen = node;
			for (const ancestor of selfAndAncestors(node).slice(1)) expanded.add(ancestor);
			draw();
		}
		function draw() {
			const hadFocus = element.contains(document.activeElement);
			shown = [];
			const rows = rowsFor(roots, 1, new Set(selfAndAncestors(chosen)));
			fill(element, rows);
			const chosenRow = rows.find(({ tabIndex }) => tabIndex === 0);
			const offset = (chosenRow?.offsetTop ?? 0) - element.scrollTop;
			if (offset < 0 || offset > element.clientHeight - TREE_ROW_HEIGHT) element.scrollTop += offset - element.clientHeight / 2;
			if (hadFocus) chosenRow?.focus({ preventScroll: true });
		}
		function rowsFor(siblings, level, chosenLineage) {
			const chosenIndex = siblings.findIndex((node) => chosenLineage.has(node));
			const first = Math.max(0, chosenIndex - NEAR_CHILDREN);
			const end = first + 200 + 1;
			const rows = [];
			if (first > 0) rows.push(row(siblings[first - 1], level, first));
			for (const node of siblings.slice(first, end)) {
				rows.push(row(node, level));
				shown.push(node);
				if (!expanded.has(node)) continue;
				for (const descendantRow of rowsFor(node.children, level + 1, chosenLineage)) rows.push(descendantRow);
			}
			if (end < siblings.length) rows.push(row(siblings[end], level, siblings.length - end));
			return rows;
		}
		function row(node, level, omitted = 0) {
			function onclick() {
				if (!omitted) {
					if (node === chosen && expanded.has(node)) expanded.delete(node);
					else expanded.add(node);
				}
				onchoice(node);
			}
			const item = h("div", {
				className: node.tag && !omitted ? "tag" : "",
				role: "treeitem",
				tabIndex: node === chosen ? 0 : -1,
				ariaLevel: String(level),
				ariaSelected: String(node === chosen),
				ariaExpanded: node.children.length && !omitted ? String(expanded.has(node)) : null,
				onclick,
				onpointerenter: () => onhover(node)
			}, omitted ? `… ${counted(omitted, "more node")}` : node.text.slice(0, MAX_TREE_ROW_TEXT));
			item.style.setProperty("--level", String(level));
			return item;
		}
		function onkeydown(event) {
			const index = shown.indexOf(chosen);
			const move = {
				ArrowDown: () => shown[index + 1],
				ArrowUp: () => shown[index - 1],
				ArrowRight: expandOrEnter,
				ArrowLeft: collapseOrLeave
			}[event.key];
			if (!move) return;
			event.preventDefault();
			event.stopPropagation();
			onchoice(move() ?? chosen);
		}
		function expandOrEnter() {
			if (expanded.has(chosen)) return chosen.children[0];
			expanded.add(chosen);
			return chosen;
		}
		function collapseOrLeave() {
			return expanded.delete(chosen) && chosen.children.length ? chosen : chosen.parent;
		}
		return {
			element,
			show
		};
	}
	var toStr = Object.prototype.toString;
	function isCallable(fn) {
		return typeof fn === "function" || toStr.call(fn) === "[object Function]";
	}
	function toInteger(value) {
		var number = Number(value);
		if (isNaN(number)) return 0;
		if (number === 0 || !isFinite(number)) return number;
		return (number > 0 ? 1 : -1) * Math.floor(Math.abs(number));
	}
	var maxSafeInteger = Math.pow(2, 53) - 1;
	function toLength(value) {
		var len = toInteger(value);
		return Math.min(Math.max(len, 0), maxSafeInteger);
	}
	function arrayFrom(arrayLike, mapFn) {
		var C = Array;
		var items = Object(arrayLike);
		if (arrayLike == null) throw new TypeError("Array.from requires an array-like object - not null or undefined");
		if (typeof mapFn !== "undefined") {
			if (!isCallable(mapFn)) throw new TypeError("Array.from: when provided, the second argument must be a function");
		}
		var len = toLength(items.length);
		var A = isCallable(C) ? Object(new C(len)) : new Array(len);
		var k = 0;
		var kValue;
		while (k < len) {
			kValue = items[k];
			if (mapFn) A[k] = mapFn(kValue, k);
			else A[k] = kValue;
			k += 1;
		}
		A.length = len;
		return A;
	}
	function _typeof(o) {
		"@babel/helpers - typeof";
		return _typeof = "function" == typeof Symbol && "symbol" == typeof Symbol.iterator ? function(o) {
			return typeof o;
		} : function(o) {
			return o && "function" == typeof Symbol && o.constructor === Symbol && o !== Symbol.prototype ? "symbol" : typeof o;
		}, _typeof(o);
	}
	function _classCallCheck(instance, Constructor) {
		if (!(instance instanceof Constructor)) throw new TypeError("Cannot call a class as a function");
	}
	function _defineProperties(target, props) {
		for (var i = 0; i < props.length; i++) {
			var descriptor = props[i];
			descriptor.enumerable = descriptor.enumerable || false;
			descriptor.configurable = true;
			if ("value" in descriptor) descriptor.writable = true;
			Object.defineProperty(target, _toPropertyKey(descriptor.key), descriptor);
		}
	}
	function _createClass(Constructor, protoProps, staticProps) {
		if (protoProps) _defineProperties(Constructor.prototype, protoProps);
		if (staticProps) _defineProperties(Constructor, staticProps);
		Object.defineProperty(Constructor, "prototype", { writable: false });
		return Constructor;
	}
	function _defineProperty(obj, key, value) {
		key = _toPropertyKey(key);
		if (key in obj) Object.defineProperty(obj, key, {
			value,
			enumerable: true,
			configurable: true,
			writable: true
		});
		else obj[key] = value;
		return obj;
	}
	function _toPropertyKey(t) {
		var i = _toPrimitive(t, "string");
		return "symbol" == _typeof(i) ? i : i + "";
	}
	function _toPrimitive(t, r) {
		if ("object" != _typeof(t) || !t) return t;
		var e = t[Symbol.toPrimitive];
		if (void 0 !== e) {
			var i = e.call(t, r || "default");
			if ("object" != _typeof(i)) return i;
			throw new TypeError("@@toPrimitive must return a primitive value.");
		}
		return ("string" === r ? String : Number)(t);
	}
	var SetLike_default = typeof Set === "undefined" ? Set : function() {
		function SetLike() {
			var items = arguments.length > 0 && arguments[0] !== void 0 ? arguments[0] : [];
			_classCallCheck(this, SetLike);
			_defineProperty(this, "items", void 0);
			this.items = items;
		}
		return _createClass(SetLike, [
			{
				key: "add",
				value: function add(value) {
					if (this.has(value) === false) this.items.push(value);
					return this;
				}
			},
			{
				key: "clear",
				value: function clear() {
					this.items = [];
				}
			},
			{
				key: "delete",
				value: function _delete(value) {
					var previousLength = this.items.length;
					this.items = this.items.filter(function(item) {
						return item !== value;
					});
					return previousLength !== this.items.length;
				}
			},
			{
				key: "forEach",
				value: function forEach(callbackfn) {
					var _this = this;
					this.items.forEach(function(item) {
						callbackfn(item, item, _this);
					});
				}
			},
			{
				key: "has",
				value: function has(value) {
					return this.items.indexOf(value) !== -1;
				}
			},
			{
				key: "size",
				get: function get() {
					return this.items.length;
				}
			}
		]);
	}();
	function getLocalName(element) {
		var _element$localName;
		return (_element$localName = element.localName) !== null && _element$localName !== void 0 ? _element$localName : element.tagName.toLowerCase();
	}
	var localNameToRoleMappings = {
		article: "article",
		aside: "complementary",
		button: "button",
		datalist: "listbox",
		dd: "definition",
		details: "group",
		dialog: "dialog",
		dt: "term",
		fieldset: "group",
		figure: "figure",
		form: "form",
		footer: "contentinfo",
		h1: "heading",
		h2: "heading",
		h3: "heading",
		h4: "heading",
		h5: "heading",
		h6: "heading",
		header: "banner",
		hr: "separator",
		html: "document",
		legend: "legend",
		li: "listitem",
		math: "math",
		main: "main",
		menu: "list",
		nav: "navigation",
		ol: "list",
		optgroup: "group",
		option: "option",
		output: "status",
		progress: "progressbar",
		section: "region",
		summary: "button",
		table: "table",
		tbody: "rowgroup",
		textarea: "textbox",
		tfoot: "rowgroup",
		td: "cell",
		th: "columnheader",
		thead: "rowgroup",
		tr: "row",
		ul: "list"
	};
	var prohibitedAttributes = {
		caption: new Set(["aria-label", "aria-labelledby"]),
		code: new Set(["aria-label", "aria-labelledby"]),
		deletion: new Set(["aria-label", "aria-labelledby"]),
		emphasis: new Set(["aria-label", "aria-labelledby"]),
		generic: new Set([
			"aria-label",
			"aria-labelledby",
			"aria-roledescription"
		]),
		insertion: new Set(["aria-label", "aria-labelledby"]),
		none: new Set(["aria-label", "aria-labelledby"]),
		paragraph: new Set(["aria-label", "aria-labelledby"]),
		presentation: new Set(["aria-label", "aria-labelledby"]),
		strong: new Set(["aria-label", "aria-labelledby"]),
		subscript: new Set(["aria-label", "aria-labelledby"]),
		superscript: new Set(["aria-label", "aria-labelledby"])
	};
	function hasGlobalAriaAttributes(element, role) {
		return [
			"aria-atomic",
			"aria-busy",
			"aria-controls",
			"aria-current",
			"aria-description",
			"aria-describedby",
			"aria-details",
			"aria-dropeffect",
			"aria-flowto",
			"aria-grabbed",
			"aria-hidden",
			"aria-keyshortcuts",
			"aria-label",
			"aria-labelledby",
			"aria-live",
			"aria-owns",
			"aria-relevant",
			"aria-roledescription"
		].some(function(attributeName) {
			var _prohibitedAttributes;
			return element.hasAttribute(attributeName) && !((_prohibitedAttributes = prohibitedAttributes[role]) !== null && _prohibitedAttributes !== void 0 && _prohibitedAttributes.has(attributeName));
		});
	}
	function ignorePresentationalRole(element, implicitRole) {
		return hasGlobalAriaAttributes(element, implicitRole);
	}
	function getRole(element) {
		var explicitRole = getExplicitRole(element);
		if (explicitRole === null || presentationRoles.indexOf(explicitRole) !== -1) {
			var implicitRole = getImplicitRole(element);
			if (presentationRoles.indexOf(explicitRole || "") === -1 || ignorePresentationalRole(element, implicitRole || "")) return implicitRole;
		}
		return explicitRole;
	}
	function getImplicitRole(element) {
		var mappedByTag = localNameToRoleMappings[getLocalName(element)];
		if (mappedByTag !== void 0) return mappedByTag;
		switch (getLocalName(element)) {
			case "a":
			case "area":
			case "link":
				if (element.hasAttribute("href")) return "link";
				break;
			case "img":
				if (element.getAttribute("alt") === "" && !ignorePresentationalRole(element, "img")) return "presentation";
				return "img";
			case "input":
				var type = element.type;
				switch (type) {
					case "button":
					case "image":
					case "reset":
					case "submit": return "button";
					case "checkbox":
					case "radio": return type;
					case "range": return "slider";
					case "email":
					case "tel":
					case "text":
					case "url":
						if (element.hasAttribute("list")) return "combobox";
						return "textbox";
					case "search":
						if (element.hasAttribute("list")) return "combobox";
						return "searchbox";
					case "number": return "spinbutton";
					default: return null;
				}
			case "select":
				if (element.hasAttribute("multiple") || element.size > 1) return "listbox";
				return "combobox";
		}
		return null;
	}
	function getExplicitRole(element) {
		var role = element.getAttribute("role");
		if (role !== null) {
			var explicitRole = role.trim().split(" ")[0];
			if (explicitRole.length > 0) return explicitRole;
		}
		return null;
	}
	var presentationRoles = ["presentation", "none"];
	function isElement(node) {
		return node !== null && node.nodeType === node.ELEMENT_NODE;
	}
	function isHTMLTableCaptionElement(node) {
		return isElement(node) && getLocalName(node) === "caption";
	}
	function isHTMLInputElement(node) {
		return isElement(node) && getLocalName(node) === "input";
	}
	function isHTMLOptGroupElement(node) {
		return isElement(node) && getLocalName(node) === "optgroup";
	}
	function isHTMLSelectElement(node) {
		return isElement(node) && getLocalName(node) === "select";
	}
	function isHTMLTableElement(node) {
		return isElement(node) && getLocalName(node) === "table";
	}
	function isHTMLTextAreaElement(node) {
		return isElement(node) && getLocalName(node) === "textarea";
	}
	function safeWindow(node) {
		var defaultView = (node.ownerDocument === null ? node : node.ownerDocument).defaultView;
		if (defaultView === null) throw new TypeError("no window available");
		return defaultView;
	}
	function isHTMLFieldSetElement(node) {
		return isElement(node) && getLocalName(node) === "fieldset";
	}
	function isHTMLLegendElement(node) {
		return isElement(node) && getLocalName(node) === "legend";
	}
	function isHTMLSlotElement(node) {
		return isElement(node) && getLocalName(node) === "slot";
	}
	function isSVGElement(node) {
		return isElement(node) && node.ownerSVGElement !== void 0;
	}
	function isSVGSVGElement(node) {
		return isElement(node) && getLocalName(node) === "svg";
	}
	function isSVGTitleElement(node) {
		return isSVGElement(node) && getLocalName(node) === "title";
	}
	function queryIdRefs(node, attributeName) {
		if (isElement(node) && node.hasAttribute(attributeName)) {
			var ids = node.getAttribute(attributeName).split(" ");
			var root = node.getRootNode ? node.getRootNode() : node.ownerDocument;
			return ids.map(function(id) {
				return root.getElementById(id);
			}).filter(function(element) {
				return element !== null;
			});
		}
		return [];
	}
	function hasAnyConcreteRoles(node, roles) {
		if (isElement(node)) return roles.indexOf(getRole(node)) !== -1;
		return false;
	}
	function asFlatString(s) {
		return s.trim().replace(/\s\s+/g, " ");
	}
	function isHidden(node, getComputedStyleImplementation) {
		if (!isElement(node)) return false;
		if (node.hasAttribute("hidden") || node.getAttribute("aria-hidden") === "true") return true;
		var style = getComputedStyleImplementation(node);
		return style.getPropertyValue("display") === "none" || style.getPropertyValue("visibility") === "hidden";
	}
	function isControl(node) {
		return hasAnyConcreteRoles(node, [
			"button",
			"combobox",
			"listbox",
			"textbox"
		]) || hasAbstractRole(node, "range");
	}
	function hasAbstractRole(node, role) {
		if (!isElement(node)) return false;
		switch (role) {
			case "range": return hasAnyConcreteRoles(node, [
				"meter",
				"progressbar",
				"scrollbar",
				"slider",
				"spinbutton"
			]);
			default: throw new TypeError("No knowledge about abstract role '".concat(role, "'. This is likely a bug :("));
		}
	}
	function querySelectorAllSubtree(element, selectors) {
		var elements = arrayFrom(element.querySelectorAll(selectors));
		queryIdRefs(element, "aria-owns").forEach(function(root) {
			elements.push.apply(elements, arrayFrom(root.querySelectorAll(selectors)));
		});
		return elements;
	}
	function querySelectedOptions(listbox) {
		if (isHTMLSelectElement(listbox)) return listbox.selectedOptions || querySelectorAllSubtree(listbox, "[selected]");
		return querySelectorAllSubtree(listbox, "[aria-selected=\"true\"]");
	}
	function isMarkedPresentational(node) {
		return hasAnyConcreteRoles(node, presentationRoles);
	}
	function isNativeHostLanguageTextAlternativeElement(node) {
		return isHTMLTableCaptionElement(node);
	}
	function allowsNameFromContent(node) {
		return hasAnyConcreteRoles(node, [
			"button",
			"cell",
			"checkbox",
			"columnheader",
			"gridcell",
			"heading",
			"label",
			"legend",
			"link",
			"menuitem",
			"menuitemcheckbox",
			"menuitemradio",
			"option",
			"radio",
			"row",
			"rowheader",
			"switch",
			"tab",
			"tooltip",
			"treeitem"
		]);
	}
	function isDescendantOfNativeHostLanguageTextAlternativeElement(node) {
		return false;
	}
	function getValueOfTextbox(element) {
		if (isHTMLInputElement(element) || isHTMLTextAreaElement(element)) return element.value;
		return element.textContent || "";
	}
	function getTextualContent(declaration) {
		var content = declaration.getPropertyValue("content");
		if (/^["'].*["']$/.test(content)) return content.slice(1, -1);
		return "";
	}
	function isLabelableElement(element) {
		var localName = getLocalName(element);
		return localName === "button" || localName === "input" && element.getAttribute("type") !== "hidden" || localName === "meter" || localName === "output" || localName === "progress" || localName === "select" || localName === "textarea";
	}
	function findLabelableElement(element) {
		if (isLabelableElement(element)) return element;
		var labelableElement = null;
		element.childNodes.forEach(function(childNode) {
			if (labelableElement === null && isElement(childNode)) {
				var descendantLabelableElement = findLabelableElement(childNode);
				if (descendantLabelableElement !== null) labelableElement = descendantLabelableElement;
			}
		});
		return labelableElement;
	}
	function getControlOfLabel(label) {
		if (label.control !== void 0) return label.control;
		var htmlFor = label.getAttribute("for");
		if (htmlFor !== null) return label.ownerDocument.getElementById(htmlFor);
		return findLabelableElement(label);
	}
	function getLabels(element) {
		var labelsProperty = element.labels;
		if (labelsProperty === null) return labelsProperty;
		if (labelsProperty !== void 0) return arrayFrom(labelsProperty);
		if (!isLabelableElement(element)) return null;
		return arrayFrom(element.ownerDocument.querySelectorAll("label")).filter(function(label) {
			return getControlOfLabel(label) === element;
		});
	}
	function getSlotContents(slot) {
		var assignedNodes = slot.assignedNodes();
		if (assignedNodes.length === 0) return arrayFrom(slot.childNodes);
		return assignedNodes;
	}
	function computeTextAlternative(root) {
		var options = arguments.length > 1 && arguments[1] !== void 0 ? arguments[1] : {};
		var consultedNodes = new SetLike_default();
		var computedStyles = typeof Map === "undefined" ? void 0 : new Map();
		var window = safeWindow(root);
		var _options$compute = options.compute, compute = _options$compute === void 0 ? "name" : _options$compute, _options$computedStyl = options.computedStyleSupportsPseudoElements, computedStyleSupportsPseudoElements = _options$computedStyl === void 0 ? options.getComputedStyle !== void 0 : _options$computedStyl, _options$getComputedS = options.getComputedStyle, uncachedGetComputedStyle = _options$getComputedS === void 0 ? window.getComputedStyle.bind(window) : _options$getComputedS, _options$hidden = options.hidden, hidden = _options$hidden === void 0 ? false : _options$hidden;
		var getComputedStyle = function getComputedStyle(el, pseudoElement) {
			if (pseudoElement !== void 0) throw new Error("use uncachedGetComputedStyle directly for pseudo elements");
			if (computedStyles === void 0) return uncachedGetComputedStyle(el);
			var cachedStyles = computedStyles.get(el);
			if (cachedStyles) return cachedStyles;
			var style = uncachedGetComputedStyle(el, pseudoElement);
			computedStyles.set(el, style);
			return style;
		};
		function computeMiscTextAlternative(node, context) {
			var accumulatedText = "";
			if (isElement(node) && computedStyleSupportsPseudoElements) {
				var beforeContent = getTextualContent(uncachedGetComputedStyle(node, "::before"));
				accumulatedText = "".concat(beforeContent, " ").concat(accumulatedText);
			}
			(isHTMLSlotElement(node) ? getSlotContents(node) : arrayFrom(node.childNodes).concat(queryIdRefs(node, "aria-owns"))).forEach(function(child) {
				var result = computeTextAlternative(child, {
					isEmbeddedInLabel: context.isEmbeddedInLabel,
					isReferenced: false,
					recursion: true
				});
				var separator = (isElement(child) ? getComputedStyle(child).getPropertyValue("display") : "inline") !== "inline" ? " " : "";
				accumulatedText += "".concat(separator).concat(result).concat(separator);
			});
			if (isElement(node) && computedStyleSupportsPseudoElements) {
				var afterContent = getTextualContent(uncachedGetComputedStyle(node, "::after"));
				accumulatedText = "".concat(accumulatedText, " ").concat(afterContent);
			}
			return accumulatedText.trim();
		}
		function useAttribute(element, attributeName) {
			var attribute = element.getAttributeNode(attributeName);
			if (attribute !== null && !consultedNodes.has(attribute) && attribute.value.trim() !== "") {
				consultedNodes.add(attribute);
				return attribute.value;
			}
			return null;
		}
		function computeTooltipAttributeValue(node) {
			if (!isElement(node)) return null;
			return useAttribute(node, "title");
		}
		function computeElementTextAlternative(node) {
			if (!isElement(node)) return null;
			if (isHTMLFieldSetElement(node)) {
				consultedNodes.add(node);
				var children = arrayFrom(node.childNodes);
				for (var i = 0; i < children.length; i += 1) {
					var child = children[i];
					if (isHTMLLegendElement(child)) return computeTextAlternative(child, {
						isEmbeddedInLabel: false,
						isReferenced: false,
						recursion: false
					});
				}
			} else if (isHTMLTableElement(node)) {
				consultedNodes.add(node);
				var _children = arrayFrom(node.childNodes);
				for (var _i = 0; _i < _children.length; _i += 1) {
					var _child = _children[_i];
					if (isHTMLTableCaptionElement(_child)) return computeTextAlternative(_child, {
						isEmbeddedInLabel: false,
						isReferenced: false,
						recursion: false
					});
				}
			} else if (isSVGSVGElement(node)) {
				consultedNodes.add(node);
				var _children2 = arrayFrom(node.childNodes);
				for (var _i2 = 0; _i2 < _children2.length; _i2 += 1) {
					var _child2 = _children2[_i2];
					if (isSVGTitleElement(_child2)) return _child2.textContent;
				}
				return null;
			} else if (getLocalName(node) === "img" || getLocalName(node) === "area") {
				var nameFromAlt = useAttribute(node, "alt");
				if (nameFromAlt !== null) return nameFromAlt;
			} else if (isHTMLOptGroupElement(node)) {
				var nameFromLabel = useAttribute(node, "label");
				if (nameFromLabel !== null) return nameFromLabel;
			}
			if (isHTMLInputElement(node) && (node.type === "button" || node.type === "submit" || node.type === "reset")) {
				var nameFromValue = useAttribute(node, "value");
				if (nameFromValue !== null) return nameFromValue;
				if (node.type === "submit") return "Submit";
				if (node.type === "reset") return "Reset";
			}
			var labels = getLabels(node);
			if (labels !== null && labels.length !== 0) {
				consultedNodes.add(node);
				return arrayFrom(labels).map(function(element) {
					return computeTextAlternative(element, {
						isEmbeddedInLabel: true,
						isReferenced: false,
						recursion: true
					});
				}).filter(function(label) {
					return label.length > 0;
				}).join(" ");
			}
			if (isHTMLInputElement(node) && node.type === "image") {
				var _nameFromAlt = useAttribute(node, "alt");
				if (_nameFromAlt !== null) return _nameFromAlt;
				var nameFromTitle = useAttribute(node, "title");
				if (nameFromTitle !== null) return nameFromTitle;
				return "Submit Query";
			}
			if (hasAnyConcreteRoles(node, ["button"])) {
				var nameFromSubTree = computeMiscTextAlternative(node, {
					isEmbeddedInLabel: false,
					isReferenced: false
				});
				if (nameFromSubTree !== "") return nameFromSubTree;
			}
			return null;
		}
		function computeTextAlternative(current, context) {
			if (consultedNodes.has(current)) return "";
			if (!hidden && isHidden(current, getComputedStyle) && !context.isReferenced) {
				consultedNodes.add(current);
				return "";
			}
			var labelAttributeNode = isElement(current) ? current.getAttributeNode("aria-labelledby") : null;
			var labelElements = labelAttributeNode !== null && !consultedNodes.has(labelAttributeNode) ? queryIdRefs(current, "aria-labelledby") : [];
			if (compute === "name" && !context.isReferenced && labelElements.length > 0) {
				consultedNodes.add(labelAttributeNode);
				return labelElements.map(function(element) {
					return computeTextAlternative(element, {
						isEmbeddedInLabel: context.isEmbeddedInLabel,
						isReferenced: true,
						recursion: false
					});
				}).join(" ");
			}
			var skipToStep2E = context.recursion && isControl(current) && compute === "name";
			if (!skipToStep2E) {
				var ariaLabel = (isElement(current) && current.getAttribute("aria-label") || "").trim();
				if (ariaLabel !== "" && compute === "name") {
					consultedNodes.add(current);
					return ariaLabel;
				}
				if (!isMarkedPresentational(current)) {
					var elementTextAlternative = computeElementTextAlternative(current);
					if (elementTextAlternative !== null) {
						consultedNodes.add(current);
						return elementTextAlternative;
					}
				}
			}
			if (hasAnyConcreteRoles(current, ["menu"])) {
				consultedNodes.add(current);
				return "";
			}
			if (skipToStep2E || context.isEmbeddedInLabel || context.isReferenced) {
				if (hasAnyConcreteRoles(current, ["combobox", "listbox"])) {
					consultedNodes.add(current);
					var selectedOptions = querySelectedOptions(current);
					if (selectedOptions.length === 0) return isHTMLInputElement(current) ? current.value : "";
					return arrayFrom(selectedOptions).map(function(selectedOption) {
						return computeTextAlternative(selectedOption, {
							isEmbeddedInLabel: context.isEmbeddedInLabel,
							isReferenced: false,
							recursion: true
						});
					}).join(" ");
				}
				if (hasAbstractRole(current, "range")) {
					consultedNodes.add(current);
					if (current.hasAttribute("aria-valuetext")) return current.getAttribute("aria-valuetext");
					if (current.hasAttribute("aria-valuenow")) return current.getAttribute("aria-valuenow");
					return current.getAttribute("value") || "";
				}
				if (hasAnyConcreteRoles(current, ["textbox"])) {
					consultedNodes.add(current);
					return getValueOfTextbox(current);
				}
			}
			if (allowsNameFromContent(current) || isElement(current) && context.isReferenced || isNativeHostLanguageTextAlternativeElement(current) || isDescendantOfNativeHostLanguageTextAlternativeElement(current)) {
				var accumulatedText2F = computeMiscTextAlternative(current, {
					isEmbeddedInLabel: context.isEmbeddedInLabel,
					isReferenced: false
				});
				if (accumulatedText2F !== "") {
					consultedNodes.add(current);
					return accumulatedText2F;
				}
			}
			if (current.nodeType === current.TEXT_NODE) {
				consultedNodes.add(current);
				return current.textContent || "";
			}
			if (context.recursion) {
				consultedNodes.add(current);
				return computeMiscTextAlternative(current, {
					isEmbeddedInLabel: context.isEmbeddedInLabel,
					isReferenced: false
				});
			}
			var tooltipAttributeValue = computeTooltipAttributeValue(current);
			if (tooltipAttributeValue !== null) {
				consultedNodes.add(current);
				return tooltipAttributeValue;
			}
			consultedNodes.add(current);
			return "";
		}
		return asFlatString(computeTextAlternative(root, {
			isEmbeddedInLabel: false,
			isReferenced: compute === "description",
			recursion: false
		}));
	}
	function prohibitsNaming(node) {
		return hasAnyConcreteRoles(node, [
			"caption",
			"code",
			"deletion",
			"emphasis",
			"generic",
			"insertion",
			"none",
			"paragraph",
			"presentation",
			"strong",
			"subscript",
			"superscript"
		]);
	}
	function computeAccessibleName(root) {
		var options = arguments.length > 1 && arguments[1] !== void 0 ? arguments[1] : {};
		if (prohibitsNaming(root)) return "";
		return computeTextAlternative(root, options);
	}
	function ancestorsOf(element) {
		const ancestors = [];
		let node = element.parentNode;
		while (node) {
			if (node instanceof Element) ancestors.push(node);
			node = node instanceof ShadowRoot ? node.host : node.parentNode;
		}
		return ancestors;
	}
	function childNodesOf(element) {
		const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
		return assigned.length ? assigned : [...(element.shadowRoot ?? element).childNodes];
	}
	const CORRECTED_TAG_ROLES = new Map(Object.entries({
		legend: "",
		link: "",
		meter: "meter",
		search: "search",
		summary: "",
		svg: "img"
	}));
	const SECTIONS = ":is(article, aside, main, nav, section):not([role]), [role=article], [role=complementary], [role=main], [role=navigation], [role=region]";
	function roleOf(element) {
		const role = getRole(element) ?? "";
		if (isPresentational(role)) return element.matches("img[title]:not([role], [title=\"\"])") ? "img" : "";
		if (statedRoleOf(element)) return role;
		return correctedImplicitRole(element, role);
	}
	function statedRoleOf(element) {
		const [role] = (element.getAttribute("role") ?? "").trim().split(/\s+/);
		return isPresentational(role) ? "" : role;
	}
	function isPresentational(role) {
		return role === "none" || role === "presentation";
	}
	function correctedImplicitRole(element, role) {
		if (element instanceof HTMLInputElement) return inputRole(element, role);
		switch (element.localName) {
			case "form":
			case "section": return element.matches("[aria-label], [aria-labelledby]") ? role : "";
			case "header":
			case "footer": return ancestorsOf(element).some((ancestor) => ancestor.matches(SECTIONS)) ? "" : role;
			case "li": return isPresentational(element.parentElement?.getAttribute("role")) ? "" : role;
			case "tr":
			case "td":
			case "th": return tablePartRole(element, role);
			default: return CORRECTED_TAG_ROLES.get(element.localName) ?? role;
		}
	}
	function inputRole(input, role) {
		if (input.type === "hidden") return "";
		if (input.type === "file") return "button";
		if (role === "combobox" && !input.list) return input.type === "search" ? "searchbox" : "textbox";
		return role || "textbox";
	}
	function tablePartRole(element, role) {
		const tableRole = element.closest("table")?.getAttribute("role");
		if (isPresentational(tableRole)) return "";
		if (element.localName === "td" && (tableRole === "grid" || tableRole === "treegrid")) return "gridcell";
		if (element.localName === "th" && isRowHeader(element)) return "rowheader";
		return role;
	}
	function isRowHeader(header) {
		const scope = header.getAttribute("scope") ?? "";
		if (/^(row|col)/.test(scope)) return scope.startsWith("row");
		return [header.previousElementSibling, header.nextElementSibling].some((cell) => cell?.localName === "td" && (cell.childElementCount > 0 || cell.textContent.trim() !== ""));
	}
	const KEPT_SPACE = "￿";
	const VALUE_ROLES = [
		"combobox",
		"listbox",
		"searchbox",
		"slider",
		"spinbutton",
		"textbox"
	];
	const VALUE_ATTRIBUTES = [
		"value",
		"aria-valuenow",
		"aria-valuetext"
	];
	var PageView = class {
		#views = new Map();
		constructor(named, styleOf) {
			this.named = named;
			this.styleOf = styleOf;
		}
		viewOf(element) {
			const view = this.#views.get(element) ?? new ElementView(element, this);
			this.#views.set(element, view);
			return view;
		}
		elementsSeen() {
			return [...this.#views.keys()];
		}
	};
	function hasValue(element) {
		return isField(element, roleOf(element)) && Boolean(element.value ?? (element.textContent || element.ariaValueNow));
	}
	function isBlank(text) {
		return /^[\s\p{Noncharacter_Code_Point}\u200b\u00ad]*$/u.test(text);
	}
	function withSpacesRestored(computed) {
		return computed.replaceAll(KEPT_SPACE, " ");
	}
	var TextView = class {
		ELEMENT_NODE = Node.ELEMENT_NODE;
		TEXT_NODE = Node.TEXT_NODE;
		nodeType = Node.TEXT_NODE;
		constructor(text) {
			this.textContent = text.replace(/\s+/g, KEPT_SPACE);
		}
	};
	var ElementView = class {
		ELEMENT_NODE = Node.ELEMENT_NODE;
		TEXT_NODE = Node.TEXT_NODE;
		nodeType = Node.ELEMENT_NODE;
		ownerDocument = { defaultView: window };
		value = "";
		selectedOptions = [];
		#element;
		#page;
		#role;
		#isField;
		#childNodes;
		constructor(element, page) {
			this.#element = element;
			this.#page = page;
			this.#role = roleOf(element);
			this.#isField = isField(element, this.#role);
			this.localName = element.localName;
			this.type = element.type;
			this.ownerSVGElement = element.ownerSVGElement;
		}
		get style() {
			return this.#page.styleOf(this.#element);
		}
		get textContent() {
			return this.#isField ? "" : this.#element.textContent;
		}
		get labels() {
			if (this.#isField && this.#element !== this.#page.named) return [];
			return [...this.#element.labels ?? []].map((label) => this.#page.viewOf(label));
		}
		get childNodes() {
			this.#childNodes ??= this.#isField ? [] : contentOf(this.#element, this.#page);
			return this.#childNodes;
		}
		assignedNodes() {
			return [];
		}
		querySelectorAll() {
			return [];
		}
		getRootNode() {
			const root = this.#element.getRootNode();
			const getElementById = (id) => {
				const found = root.getElementById?.(id);
				return found ? this.#page.viewOf(found) : null;
			};
			return { getElementById };
		}
		getAttribute(name) {
			if (name === "role" && this.#role) return this.#role === "searchbox" ? "textbox" : this.#role;
			return this.getAttributeNode(name)?.value ?? null;
		}
		hasAttribute(name) {
			return this.getAttributeNode(name) !== null;
		}
		getAttributeNode(name) {
			if (name === "title" && this.#element === this.#page.named) return null;
			if (this.#isField && VALUE_ATTRIBUTES.includes(name)) return null;
			return this.#element.getAttributeNode(name);
		}
	};
	function isField(element, role) {
		return VALUE_ROLES.includes(role) || element.isContentEditable || element.matches("select, textarea, input[type=password]");
	}
	function contentOf(element, page) {
		const content = [new TextView(generatedText(page.styleOf(element, "::before")))];
		for (const child of childNodesOf(element)) {
			if (child instanceof Text) content.push(new TextView(child.data));
			if (!(child instanceof Element) || isHiddenWithin(element, child, page.styleOf)) continue;
			if (page.styleOf(child).getPropertyValue("display") === "inline" && child.localName !== "br") content.push(page.viewOf(child));
			else content.push(new TextView(" "), page.viewOf(child), new TextView(" "));
		}
		content.push(new TextView(generatedText(page.styleOf(element, "::after"))));
		if (content.every((part) => part instanceof TextView && isBlank(part.textContent)) && element !== page.named) content.push(new TextView(element.getAttribute("title") ?? ""));
		return content;
	}
	function isHiddenWithin(parent, child, styleOf) {
		if (child instanceof SVGTitleElement) return false;
		if (child.ariaHidden === "true" || child.matches("noscript, script, style, template")) return true;
		const style = styleOf(child);
		if (style.getPropertyValue("display") === "none") return true;
		return style.getPropertyValue("visibility") !== "visible" && styleOf(parent).getPropertyValue("visibility") === "visible";
	}
	function generatedText(style) {
		const [, quoted] = /(?:^|\/ )"((?:[^"\\]|\\.)*)"$/s.exec(style.getPropertyValue("content")) ?? [];
		if (quoted === void 0) return "";
		const display = style.getPropertyValue("display");
		if (display === "none" || style.getPropertyValue("visibility") === "hidden") return "";
		const text = quoted.replace(/\\(?:[\da-f]+ ?|(.))/gs, (_, character) => character ?? " ");
		return display === "inline" ? text : ` ${text} `;
	}
	const TYPES_WITH_PLACEHOLDER = [
		"email",
		"number",
		"password",
		"search",
		"tel",
		"text",
		"textarea",
		"url"
	];
	function accessibleNameOf(element, styleOf = liveStyleOf) {
		const page = new PageView(element, styleOf);
		const computed = computeAccessibleName(page.viewOf(element), {
			hidden: true,
			computedStyleSupportsPseudoElements: false,
			getComputedStyle: (view) => view.style
		});
		const omitsValue = hasValue(element) && !element.ariaLabel && labellersOf(element).includes(element) || page.elementsSeen().some((other) => other !== element && hasValue(other));
		if (isBlank(computed) || hasDefaultCaption(element)) return {
			text: oneLine(lastResortOf(element)),
			isLastResort: true,
			omitsValue
		};
		return {
			text: oneLine(withSpacesRestored(computed)),
			isLastResort: false,
			omitsValue
		};
	}
	function oneLine(text) {
		return (text ?? "").replace(/[\u200b\u00ad]/g, "").replace(/\s+/g, " ").trim();
	}
	function liveStyleOf(element, pseudo) {
		return getComputedStyle(element, pseudo);
	}
	function labellersOf(element) {
		const root = element.getRootNode();
		return (element.getAttribute("aria-labelledby")?.split(/\s+/) ?? []).flatMap((id) => root.getElementById?.(id) ?? []);
	}
	function hasDefaultCaption(element) {
		if (!(element instanceof HTMLInputElement) || element.ariaLabel || element.hasAttribute("aria-labelledby")) return false;
		if (element.type === "image") return !element.alt && !element.labels?.length;
		return (element.type === "submit" || element.type === "reset") && !element.value;
	}
	function lastResortOf(element) {
		const title = element.getAttribute("title");
		if (!element.matches("input, select, textarea")) return title;
		if (element.type === "submit") return "Submit";
		if (element.type === "reset") return "Reset";
		if (element.labels?.length) return "";
		if (element.type === "file") return "Choose File";
		if (element.type === "image") return title || "Submit";
		return title || (TYPES_WITH_PLACEHOLDER.includes(element.type) ? element.getAttribute("placeholder") : "");
	}
	const COPIED_ATTRIBUTES = /^(aria-[a-z]+|alt|contenteditable|for|id|label|list|multiple|placeholder|role|scope|size|title|type|value)$/;
	const NOT_REBUILT = /^(!doctype|base|head|link|meta|script|style)$/i;
	const HTML_NAMESPACE = "http://www.w3.org/1999/xhtml";
	const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
	var InertPage = class {
		#elements = new Map();
		#nodes = new Map();
		#shown = new Set();
		#hasLayout;
		constructor(page) {
			this.#hasLayout = page.drawn.length > 0;
			const top = emptyBody();
			for (const node of page.nodes) {
				const parent = node.parent ? this.#elements.get(node.parent) : top;
				if (!parent || NOT_REBUILT.test(node.tag)) continue;
				this.#rebuild(node, node.parent && isFrameElement(node.parent) ? emptyBody() : parent);
			}
			for (const drawn of page.drawn) {
				let node = drawn.node;
				for (; node && !this.#shown.has(node); node = node.parent) this.#shown.add(node);
			}
		}
		exposedRoleOf(node) {
			const element = this.#elements.get(node);
			const role = element ? roleOf(element) : "";
			return role && this.#isExposed(node) ? role : "";
		}
		nameOf(node) {
			const element = this.#elements.get(node);
			if (!element || ambiguousLabelsOf(element).length) return void 0;
			const { text, omitsValue } = accessibleNameOf(element, this.#styleOf);
			return omitsValue ? void 0 : text;
		}
		mayHaveName(node, name) {
			const element = this.#elements.get(node);
			if (!element) return false;
			const wanted = withoutSpaces(name);
			const { text, omitsValue } = accessibleNameOf(element, this.#styleOf);
			if (omitsValue || withoutSpaces(text) === wanted) return true;
			return ambiguousLabelsOf(element).some((label) => wanted.includes(withoutSpaces(label.textContent)));
		}
		#rebuild(node, parent) {
			if (parent.hasChildNodes()) parent.append("￾");
			if (!node.tag) {
				parent.append("￾" + node.text + "￾");
				return;
			}
			const element = inertElement(node, parent);
			parent.append(element);
			this.#elements.set(node, element);
			this.#nodes.set(element, node);
		}
		#isExposed(node) {
			const lineage = selfAndAncestors(node);
			if (lineage.some(({ attributes }) => attributes.get("aria-hidden") === "true") || lineage.some(isInClosedDetails)) return false;
			if (!this.#hasLayout) return !lineage.some(({ attributes }) => attributes.has("hidden"));
			const boxed = lineage.find(({ tag }) => tag === "select") ?? node;
			return this.#shown.has(boxed) && (boxed.drawn?.style.visibility ?? "visible") === "visible";
		}
		#styleOf = (element, pseudo) => {
			const node = this.#nodes.get(element);
			const style = pseudo ? pseudoStyleOf(node, pseudo) : this.#elementStyleOf(node);
			return { getPropertyValue: (property) => style[property] ?? "" };
		};
		#elementStyleOf(node) {
			if (node.drawn) return node.drawn.style;
			if (this.#shown.has(node)) return {
				display: "contents",
				visibility: "visible"
			};
			return {
				display: node.parent && this.#shown.has(node.parent) || node.attributes.has("hidden") ? "none" : "inline",
				visibility: "visible"
			};
		}
	};
	function withoutSpaces(text) {
		return text.replaceAll(" ", "").replaceAll("￾", "");
	}
	function emptyBody() {
		return document.implementation.createHTMLDocument("").body;
	}
	function inertElement({ tag, attributes }, parent) {
		const isSvg = tag === "svg" || parent instanceof SVGElement && parent.localName !== "foreignObject";
		const name = /^[a-z][\w-]*$/i.test(tag) ? tag : "span";
		const element = parent.ownerDocument.createElementNS(isSvg ? SVG_NAMESPACE : HTML_NAMESPACE, name);
		for (const [attribute, value] of attributes) if (COPIED_ATTRIBUTES.test(attribute)) element.setAttribute(attribute, value);
		if ((tag === "a" || tag === "area") && attributes.has("href")) element.setAttribute("href", "");
		if (tag === "textarea") element.append(attributes.get("value") ?? "");
		return element;
	}
	function pseudoStyleOf(node, pseudo) {
		const generated = node.generated?.get(pseudo);
		if (!generated) return { content: "none" };
		return {
			...generated.style,
			content: `"${generated.text.replace(/["\\]/g, "\\$&")}"`
		};
	}
	function isInClosedDetails({ tag, parent }) {
		return parent?.tag === "details" && !parent.attributes.has("open") && tag !== "summary";
	}
	function ambiguousLabelsOf(element) {
		const elementsWith = (attribute, id) => [...element.ownerDocument.querySelectorAll(`[${attribute}="${CSS.escape(id)}"]`)];
		const isRepeated = (id) => id !== "" && elementsWith("id", id).length > 1;
		const labellers = (element.getAttribute("aria-labelledby")?.split(/\s+/) ?? []).filter(isRepeated).flatMap((id) => elementsWith("id", id));
		const labels = isRepeated(element.id) ? elementsWith("for", element.id) : [];
		return [...labellers, ...labels];
	}
	const MAX_LOCATOR_TEXT = 80;
	const LOCATOR_ROLES = /^(button|checkbox|combobox|dialog|heading|img|link|listbox|menuitem(checkbox|radio)?|navigation|option|radio|searchbox|slider|spinbutton|switch|tab|textbox|treeitem)$/;
	const TAGS_WITHOUT_TEXT = [
		"head",
		"noscript",
		"script",
		"style"
	];
	const inertPages = new WeakMap();
	function locatorOf(page, node) {
		const frame = enclosingFrameOf(node);
		const scope = frame ? `${locatorOf(page, frame)}.contentFrame()` : "page";
		const rivals = page.nodes.filter((other) => other.tag && other !== node && enclosingFrameOf(other) === frame);
		const calls = callsFor(page, node);
		const uniqueCall = firstUniqueCall(calls, rivals);
		if (uniqueCall) return `${scope}.${uniqueCall.code}`;
		const row = selfAndAncestors(node).slice(1).find((ancestor) => (ancestor.tag === "tr" || ancestor.tag === "li") && enclosingFrameOf(ancestor) === frame);
		if (row) {
			const callInRow = firstUniqueCall(calls, rivals.filter((rival) => selfAndAncestors(rival).includes(row)));
			const rowText = callInRow && distinguishingTextOf(row, [node, ...rivals]);
			if (callInRow && rowText) return `${scope}.locator('${row.tag}', { hasText: ${stringLiteral(rowText)} }).${callInRow.code}`;
		}
		return `${scope}.locator(${stringLiteral(selectorOf(page, node))})`;
	}
	function selectorOf(page, node) {
		const frame = enclosingFrameOf(node);
		const parts = [];
		let element = node;
		for (; element; element = hostOfSlotted(element) ?? element.parent) {
			if (hasStableUniqueId(page, element, frame)) {
				parts.unshift(`#${element.attributes.get("id")}`);
				break;
			}
			parts.unshift(selectorStepOf(element));
			if (element.tag === "body" || element.tag === "html") break;
		}
		return parts.join(" > ");
	}
	function selectorStepOf(element) {
		const tag = CSS.escape(element.tag);
		const siblings = element.parent?.children.filter((sibling) => sibling.tag === element.tag) ?? [];
		if (siblings.length > 1) return `${tag}:nth-of-type(${siblings.indexOf(element) + 1})`;
		if (!hostOfSlotted(element)) return tag;
		const slot = element.attributes.get("slot");
		return slot ? `${tag}[slot="${CSS.escape(slot)}"]` : `${tag}:not([slot])`;
	}
	function hostOfSlotted({ parent }) {
		return parent?.tag === "slot" ? selfAndAncestors(parent).find(isCustomElement) : void 0;
	}
	function isCustomElement({ tag }) {
		return tag.includes("-");
	}
	function hasStableUniqueId(page, element, frame) {
		const id = element.attributes.get("id");
		if (!/^[a-z][a-z_-]*$/i.test(id ?? "")) return false;
		return !page.nodes.some((other) => other !== element && other.attributes.get("id") === id && enclosingFrameOf(other) === frame);
	}
	function firstUniqueCall(calls, rivals) {
		return calls.find((call) => !rivals.some(call.mayFind));
	}
	function distinguishingTextOf(row, elements) {
		const otherTexts = elements.filter((other) => other.tag === row.tag && other !== row).map((other) => withoutSpaces(textsOf(other).join("")).toLowerCase());
		const isInOtherRow = (text) => otherTexts.some((other) => other.includes(withoutSpaces(text).toLowerCase()));
		return textsOf(row).find((text) => fitsInLocator(text) && !isInOtherRow(text));
	}
	function enclosingFrameOf(node) {
		let ancestor = node.parent;
		while (ancestor && !isFrameElement(ancestor)) ancestor = ancestor.parent;
		return ancestor;
	}
	function callsFor(page, node) {
		const inertPage = inertPages.get(page) ?? new InertPage(page);
		inertPages.set(page, inertPage);
		return [
			attributeCall(node, "data-testid", (literal) => `getByTestId(${literal})`),
			roleCall(node, inertPage),
			attributeCall(node, "placeholder", (literal) => `getByPlaceholder(${literal}, { exact: true })`),
			textCall(node)
		].filter((call) => call !== void 0);
	}
	function attributeCall(node, attribute, write) {
		const value = node.attributes.get(attribute);
		if (!fitsInLocator(value)) return void 0;
		return {
			code: write(stringLiteral(value)),
			mayFind: (other) => other.attributes.get(attribute) === value
		};
	}
	function roleCall(node, inertPage) {
		const role = inertPage.exposedRoleOf(node);
		if (!LOCATOR_ROLES.test(role)) return void 0;
		const pieces = piecesOfName(inertPage.nameOf(node) ?? "");
		const name = pieces.join("");
		if (!fitsInLocator(name)) return void 0;
		const nameOption = pieces.length === 1 ? `${stringLiteral(name)}, exact: true` : `/^${pieces.map(escapedForPattern).join(" ?")}$/`;
		const mayFind = (other) => inertPage.exposedRoleOf(other) === role && inertPage.mayHaveName(other, name);
		return {
			code: `getByRole(${stringLiteral(role)}, { name: ${nameOption} })`,
			mayFind
		};
	}
	function textCall(node) {
		if (node.children.length !== 1 || node.children[0].tag || node.tag === "slot" || isCustomElement(node)) return void 0;
		const lineage = selfAndAncestors(node);
		const [text] = textsOf(node);
		if (!fitsInLocator(text) || lineage.some(({ tag }) => TAGS_WITHOUT_TEXT.includes(tag))) return void 0;
		const wanted = withoutSpaces(text);
		function mayFind(other) {
			if (other.parent?.tag === "head" || lineage.includes(other)) return false;
			return withoutSpaces(textsOf(other).join("")) === wanted;
		}
		return {
			code: `getByText(${stringLiteral(text)}, { exact: true })`,
			mayFind
		};
	}
	function piecesOfName(name) {
		const gaps = new RegExp(`[ ￾]+`, "g");
		return name.replace(gaps, (gap) => gap.includes(" ") ? " " : "￾").trim().split("￾").filter(Boolean);
	}
	function fitsInLocator(text) {
		return !!text && text.length <= MAX_LOCATOR_TEXT && !text.includes("REDACTED");
	}
	function textsOf(node) {
		if (!node.tag) return [oneLine(node.text)];
		if (TAGS_WITHOUT_TEXT.includes(node.tag) || isFrameElement(node)) return [];
		return node.tag === "input" && /^(button|reset|submit)$/i.test(node.attributes.get("type") ?? "") ? [oneLine(node.attributes.get("value"))] : node.children.flatMap(textsOf);
	}
	function escapedForPattern(text) {
		return text.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&");
	}
	function stringLiteral(text) {
		return `'${JSON.stringify(text).slice(1, -1).replaceAll("\\\"", "\"").replaceAll("'", "\\'")}'`;
	}
	const POINTER_REST_MS = 120;
	const MAX_TAG_TEXT = 400;
	const UNSET_STYLE = /^(none|normal|auto|static|visible|0px|1|0% 0%|rgba\(0, 0, 0, 0\)|row nowrap|start|fill|disc|clip)$|\bnone\b/;
	function inspector(sides, soughtText) {
		const captured = sides.filter(({ page }) => page).reverse();
		if (!captured.length) return mutedText("This step has no captured page.");
		const content = h("div");
		const sideChoice = switcher(captured.map(({ label }) => label), (index) => {
			const side = captured[index];
			if (!side.page) return;
			const view = loadPage(side.page).then((page) => inspection(side, page, soughtText));
			fill(content, asyncContent(view));
		});
		sideChoice.choose(0);
		return h("div", "inspector", h("div", "hint", sideChoice.element, mutedText("Point at the screenshot, and click to keep an element.")), content);
	}
	function inspection(side, page, soughtText) {
		const { nodes, viewport } = page;
		if (!nodes.length) return mutedText("The page is empty.");
		const details = h("div", {
			className: "element",
			tabIndex: 0
		});
		const outline = h("div", "outline pointed");
		const frame = side.image ? framed({
			...side,
			outlines: []
		}) : h("div", "absent", mutedText(side.absent));
		let selected = firstNodeToInspect(nodes, soughtText);
		let detailsTimer = 0;
		const tree = domTree(nodes.filter(({ parent }) => !parent), select, (hovered) => moveOutlineTo(hovered ?? selected));
		function moveOutlineTo({ drawn }) {
			outline.hidden = !drawn || !viewport;
			if (drawn && viewport) placed(outline, drawn.box, viewport);
		}
		function preview(node, delayMs = POINTER_REST_MS) {
			moveOutlineTo(node);
			clearTimeout(detailsTimer);
			detailsTimer = setTimeout(() => {
				const element = selfAndAncestors(node).find(({ tag }) => tag) ?? node;
				fill(details, elementView(page, element));
			}, delayMs);
		}
		function select(node) {
			selected = node;
			preview(node, 0);
			tree.show(node);
		}
		function nodeUnder({ clientX, clientY }) {
			const { x, y, width } = frame.getBoundingClientRect();
			const scale = (viewport?.width ?? 0) / width;
			return elementAt(page, (clientX - x) * scale, (clientY - y) * scale) ?? selected;
		}
		if (side.image) frame.append(outline);
		frame.onpointermove = (event) => preview(nodeUnder(event));
		frame.onpointerleave = () => preview(selected);
		frame.onclick = (event) => select(nodeUnder(event));
		requestAnimationFrame(() => select(selected));
		return h("div", "inspection", h("div", "", frame, tree.element), details);
	}
	function firstNodeToInspect(nodes, soughtText) {
		const matches = soughtText ? nodes.filter((node) => node.text.toLowerCase().includes(soughtText)) : [];
		return matches.find((node) => node.drawn) ?? matches[0] ?? nodes.find(({ tag }) => tag === "body") ?? nodes[0];
	}
	function elementView(page, node) {
		const locator = locatorOf(page, node);
		const styles = Object.entries(node.drawn?.style ?? {});
		const setStyles = styles.filter(([, value]) => !UNSET_STYLE.test(value));
		const unsetStyles = styles.filter(([, value]) => UNSET_STYLE.test(value));
		return [
			h("p", "code tag", node.text.slice(0, MAX_TAG_TEXT)),
			definitionList([
				["Locator", h("code", "remedy", locator)],
				["Selector", h("code", "remedy", selectorOf(page, node))],
				["Box", inspectedBoxText(page, node)]
			]),
			copyButton("Copy the locator", () => locator),
			h("div", "headers", definitionList(setStyles)),
			unsetStyles.length > 0 && h("details", "headers", h("summary", "", "Other styles"), definitionList(unsetStyles))
		];
	}
	function inspectedBoxText(page, { drawn }) {
		if (!drawn) return page.viewport ? "it is not drawn" : "this report has no layout for the step";
		const { x, y, width, height } = drawn.box;
		return `${toHundredths(width)} × ${toHundredths(height)} at (${toHundredths(x)}, ${toHundredths(y)})`;
	}
	function toHundredths(length) {
		return Math.round(length * 100) / 100;
	}
	const CHANGED_PIXEL_RGBA = [
		225,
		20,
		110,
		255
	];
	function shotViewer(canInspect) {
		const comparisons = [
			sideBySide,
			underSlider,
			withOverlay
		];
		const modeNames = [
			"Side by side",
			"Slider",
			"Pixels"
		];
		const inspectMode = comparisons.length;
		if (canInspect) modeNames.push("Inspect");
		let sides = [];
		let mode = 0;
		let soughtText = "";
		let showCount = 0;
		const element = h("div", "stage");
		const modes = switcher(modeNames, (chosen) => {
			mode = chosen;
			draw();
		});
		shortcuts.set("v", {
			help: "Next way to compare the screenshots",
			act: () => modes.choose((mode + 1) % modeNames.length)
		});
		if (canInspect) shortcuts.set("i", {
			help: "Inspect the page, or stop",
			act: () => modes.choose(mode === inspectMode ? 0 : inspectMode)
		});
		function draw() {
			if (mode === inspectMode) {
				fill(element, inspector(sides, soughtText));
				return;
			}
			const [first, second] = sides;
			if (!first) return;
			const compare = first.image && second.image ? comparisons[mode] : sideBySide;
			fill(element, compare(first, second));
		}
		async function show(pair) {
			showCount++;
			const thisCall = showCount;
			const loaded = await Promise.all(pair.map(loadSide));
			if (thisCall !== showCount) return;
			sides = loaded;
			draw();
		}
		function seek(text) {
			soughtText = text;
			modes.choose(inspectMode);
		}
		return {
			element,
			modes: modes.element,
			show,
			seek
		};
	}
	async function loadSide(side) {
		if (!side.key) return side;
		try {
			return {
				...side,
				image: await loadScreenshot(side.key)
			};
		} catch (error) {
			return {
				...side,
				absent: error.message
			};
		}
	}
	function sideBySide(first, second) {
		return h("div", "pair", enlargeableShot(first), enlargeableShot(second));
	}
	function enlargeableShot(side) {
		const caption = h("figcaption", "", side.label);
		if (!side.image) return h("figure", "", caption, h("div", "absent", mutedText(side.absent)));
		const enlarge = () => openDialog("zoom", side.label, framed(side));
		return h("figure", "", caption, h("button", {
			className: "enlarge",
			title: "Enlarge",
			onclick: enlarge
		}, framed(side)));
	}
	function underSlider(first, second) {
		const slider = h("input", {
			type: "range",
			value: "50",
			step: "any",
			ariaLabel: `From ${first.label} to ${second.label}`
		});
		const stack = h("div", "stack", framed({
			...second,
			outlines: []
		}), framed({
			...first,
			outlines: []
		}), h("div", "divider"), slider);
		slider.oninput = () => stack.style.setProperty("--split", `${slider.value}%`);
		return h("figure", "single", h("figcaption", "", h("span", "", first.label), h("span", "", second.label)), stack);
	}
	function withOverlay(first, second) {
		const images = [first.image, second.image].filter((image) => !!image);
		const canvas = h("canvas", {
			width: Math.max(...images.map((image) => image.naturalWidth)),
			height: Math.max(...images.map((image) => image.naturalHeight))
		});
		const context = canvas.getContext("2d", { willReadFrequently: true });
		if (!context) return mutedText("The screenshots are too large to compare here.");
		const [before, after] = images.map((image) => {
			context.clearRect(0, 0, canvas.width, canvas.height);
			context.drawImage(image, 0, 0);
			return context.getImageData(0, 0, canvas.width, canvas.height);
		});
		const changedCount = highlightChangedPixels(before, after);
		context.putImageData(after, 0, 0);
		return h("figure", "single", h("figcaption", "", changedCount ? `${counted(changedCount, "pixel")} changed` : "No pixel changed"), framed(second, canvas));
	}
	function highlightChangedPixels(before, after) {
		const pixelsBefore = new Uint32Array(before.data.buffer);
		const pixelsAfter = new Uint32Array(after.data.buffer);
		const channels = after.data;
		let changedCount = 0;
		for (let pixel = 0; pixel < pixelsAfter.length; pixel++) {
			const offset = pixel * 4;
			if (pixelsBefore[pixel] === pixelsAfter[pixel]) {
				const grey = 190 + (channels[offset] + channels[offset + 1] + channels[offset + 2]) / 12;
				channels.fill(grey, offset, offset + 3);
			} else {
				changedCount++;
				channels.set(CHANGED_PIXEL_RGBA, offset);
			}
		}
		return changedCount;
	}
	const FRAME_MS = 900;
	const MAX_CAPTION = 200;
	function filmSection(onMissingStep, canInspect = false) {
		let frames = [];
		let chosen = -1;
		let playTimer = 0;
		const viewer = shotViewer(canInspect);
		const strip = h("div", "strip");
		const title = h("div", "title");
		const notes = h("div", "notes");
		const panes = h("div", "panes");
		const tally = h("span", "tally");
		const playButton = h("button", {
			className: "play",
			onclick: togglePlaying
		});
		const controls = h("div", "controls", iconButton("previous", "Previous step", goToPrevious), playButton, iconButton("next", "Next step", goToNext));
		const card = h("div", "card", strip, h("div", "bar", title, viewer.modes), notes, viewer.element, panes);
		const emptyCard = h("div", "card", mutedText("No steps were recorded."));
		const element = h("section", { id: "steps" }, h("header", "", h("h2", "", "Steps"), tally, controls), card, emptyCard);
		const pictureLoader = lazyPictureLoader(strip);
		const bindings = [
			{
				keys: ["ArrowRight", "j"],
				help: "Next step",
				act: goToNext
			},
			{
				keys: ["ArrowLeft", "k"],
				help: "Previous step",
				act: goToPrevious
			},
			{
				keys: ["n"],
				help: "Next marked step",
				act: () => goTo(nextMarkedIndex(frames, chosen))
			},
			{
				keys: ["Home"],
				help: "First step",
				act: () => goTo(0)
			},
			{
				keys: ["End"],
				help: "Last step",
				act: () => goTo(frames.length - 1)
			},
			{
				keys: ["p"],
				help: "Play or pause",
				act: togglePlaying
			}
		];
		for (const { keys, help, act } of bindings) for (const key of keys) shortcuts.set(key, {
			help,
			act
		});
		addEventListener("hashchange", () => {
			if (!followLink() && location.hash.startsWith("#step-")) onMissingStep();
		});
		addEventListener("click", ({ target }) => {
			if (target instanceof Element && target.closest("a")?.hash === location.hash) followLink();
		});
		pause();
		function update(newFrames, isLive = false, failedAfter = null) {
			const oldFrames = frames;
			const wasOnLast = chosen === oldFrames.length - 1;
			frames = newFrames;
			card.hidden = !frames.length;
			controls.hidden = !frames.length;
			emptyCard.hidden = frames.length > 0;
			updateThumbnails(oldFrames);
			if (!frames.length) return;
			const isFirstUpdate = !oldFrames.length;
			if (isFirstUpdate) {
				if (followLink()) return;
			}
			let wanted;
			if (isLive && wasOnLast) wanted = frames.length - 1;
			else if (isFirstUpdate) wanted = openingIndex(frames, failedAfter);
			else wanted = Math.min(chosen, frames.length - 1);
			if (wanted !== chosen || !isSameFrame(oldFrames[wanted], frames[wanted])) showFrame(wanted);
		}
		function updateThumbnails(oldFrames) {
			for (const [index, frame] of frames.entries()) {
				if (isSameFrame(oldFrames[index], frame)) continue;
				const thumbnail = thumbnailView(frame, pictureLoader, () => goTo(index));
				const previousTest = frames[index - 1]?.test;
				if (frame.test && frame.test.name !== previousTest?.name) thumbnail.prepend(h("b", "test", frame.test.title));
				if (strip.children[index]) strip.children[index].replaceWith(thumbnail);
				else strip.append(thumbnail);
			}
			while (strip.children.length > frames.length) strip.lastElementChild?.remove();
		}
		function showFrame(index) {
			highlightThumbnail(index);
			chosen = index;
			const frame = frames[index];
			const link = h("a", {
				href: `#step-${frame.number}`,
				title: "A link to this step"
			}, shownNumber(frame.number));
			fill(title, h("h3", "", link, frame.label), address(frame.url));
			const ofTest = frames.filter(({ test }) => test?.name === frame.test?.name);
			fill(tally, `${ofTest.indexOf(frame) + 1} of ${ofTest.length}`, frame.test && " in this test");
			fill(notes, frame.test && h("p", "note", h("b", "", frame.test.name)), frame.notes());
			fill(panes, frame.panes());
			viewer.show(frame.sides);
		}
		function highlightThumbnail(index) {
			const previous = strip.children[chosen];
			if (previous instanceof HTMLElement) {
				previous.ariaCurrent = null;
				previous.tabIndex = -1;
			}
			const thumbnail = strip.children[index];
			thumbnail.ariaCurrent = "step";
			thumbnail.tabIndex = 0;
			strip.scrollLeft = thumbnail.offsetLeft - (strip.clientWidth - thumbnail.clientWidth) / 2;
			if (strip.contains(document.activeElement)) thumbnail.focus({ preventScroll: true });
		}
		function goTo(index) {
			pause();
			advanceTo(index);
		}
		function goToNext() {
			goTo(chosen + 1);
		}
		function goToPrevious() {
			goTo(chosen - 1);
		}
		function advanceTo(index) {
			if (playTimer && index >= frames.length - 1) pause();
			if (!frames[index]) return;
			showFrame(index);
			history.replaceState(null, "", `#step-${frames[index].number}`);
		}
		function togglePlaying() {
			if (playTimer) pause();
			else play();
		}
		function play() {
			playTimer = setInterval(() => advanceTo(chosen + 1), FRAME_MS);
			fill(playButton, icon("pause"), "Pause");
			if (chosen === frames.length - 1) advanceTo(0);
		}
		function pause() {
			clearInterval(playTimer);
			playTimer = 0;
			fill(playButton, icon("play"), "Play");
		}
		function followLink() {
			const index = frames.findIndex(({ number, alias }) => [number, alias].some((name) => location.hash === `#step-${name}`));
			if (index < 0) return false;
			goTo(index);
			element.scrollIntoView();
			return true;
		}
		return {
			element,
			update,
			seek: viewer.seek
		};
	}
	function pane(title, count, ...content) {
		return h("div", "pane", h("h4", "", title, count && h("span", "count", count)), ...content);
	}
	function isSameFrame(oldFrame, frame) {
		return !!oldFrame && oldFrame.version === frame.version;
	}
	function openingIndex(frames, failedAfter) {
		return [
			frames.findIndex(({ number }) => number === failedAfter),
			frames.findIndex(({ marks }) => marks.some(({ tone }) => tone === "bad")),
			frames.findIndex(({ marks }) => marks.length > 0)
		].find((index) => index >= 0) ?? Math.min(1, frames.length - 1);
	}
	function nextMarkedIndex(frames, current) {
		const marked = [...frames.keys()].filter((index) => frames[index].marks.length > 0);
		return marked.find((index) => index > current) ?? marked[0] ?? current;
	}
	function thumbnailView(frame, pictureLoader, onclick) {
		const [before, after] = frame.sides;
		const picture = h("span", "picture");
		picture.dataset.shot = after.key ?? before.key ?? "";
		pictureLoader.observe(picture);
		const marks = frame.marks.map(({ tone, symbol, title }) => h("span", {
			className: `mark ${tone}`,
			title
		}, icon(symbol)));
		const caption = h("span", "caption", h("b", "", shownNumber(frame.number)), frame.label.slice(0, MAX_CAPTION));
		return h("button", {
			className: "thumb",
			tabIndex: -1,
			onclick
		}, picture, h("span", "marks", marks), caption);
	}
	function lazyPictureLoader(strip) {
		return new IntersectionObserver((entries) => {
			for (const { target, isIntersecting } of entries) {
				const key = target.dataset.shot;
				if (isIntersecting && key) loadThumbnailPicture(target, key);
				else fill(target);
			}
		}, {
			root: strip,
			rootMargin: "0px 400px"
		});
	}
	async function loadThumbnailPicture(picture, key) {
		try {
			const image = await loadScreenshot(key);
			image.alt = "";
			fill(picture, image);
		} catch {}
	}
	function explainLeftOut(runId, title) {
		const command = `webwitness report ${shellWord$1(runId)} --test ${title === void 0 ? "TITLE" : shellWord$1(title)}`;
		const why = h("p", "", "To stay small, this report leaves out the steps of some tests. This command shows one in full:");
		openDialog("drawer", title ?? "Not in this report", why, h("pre", "remedy", command), copyButton("Copy the command", () => command));
	}
	function shellWord$1(text) {
		return /^[\w.:][\w.:-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
	}
	const RASTER_IMAGE_TYPE = /^image\/(png|jpeg|gif|webp|avif|bmp|x-icon|vnd\.microsoft\.icon)$/;
	const FORM_CONTENT_TYPE = /^(multipart\/form-data|application\/x-www-form-urlencoded)/i;
	const JSON_LAYOUT_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|\{\}|\[\]|[{}[\],:]|\s+/g;
	const MAX_JSON_INDENT = 20;
	const MAX_HEX_BYTES = 256;
	const SNIFFED_BYTES = 1e3;
	async function bodyView(bytes, contentType) {
		const form = await formIn(bytes, contentType);
		if (form) return definitionList(await Promise.all(form.map(async ([name, value]) => [name, await formValueView(value)])));
		const mediaType = contentType.split(";")[0].trim().toLowerCase();
		if (RASTER_IMAGE_TYPE.test(mediaType)) return h("img", {
			alt: "The image",
			src: `data:${mediaType};base64,${btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))}`
		});
		const text = textIn(bytes);
		if (text !== void 0) return h("pre", "", indented(text));
		const hex = Array.from(bytes.subarray(0, MAX_HEX_BYTES), hexOfByte).join(" ");
		return h("pre", "", bytes.length > MAX_HEX_BYTES ? `${hex} …` : hex);
	}
	function socketView(bytes) {
		return pagedList(new TextDecoder().decode(bytes).split("\n").slice(0, -1).map((line) => JSON.parse(line)), 50, socketMessageView);
	}
	function textIn(bytes) {
		return bytes.subarray(0, SNIFFED_BYTES).includes(0) ? void 0 : new TextDecoder().decode(bytes);
	}
	async function formIn(bytes, contentType) {
		const isJson = bytes[0] === "{".charCodeAt(0);
		if (!FORM_CONTENT_TYPE.test(contentType) || isJson) return void 0;
		try {
			return await parseFormFields([bytes], contentType);
		} catch {
			return parseFormFields([bytes, `\r\n--${/boundary="?([^";]+)/.exec(contentType)?.[1]}--\r\n`], contentType).catch(() => void 0);
		}
	}
	function indented(text) {
		try {
			JSON.parse(text);
		} catch {
			return text;
		}
		let depth = 0;
		const newLine = () => `\n${"  ".repeat(Math.min(depth, MAX_JSON_INDENT))}`;
		return text.replace(JSON_LAYOUT_TOKEN, (token) => {
			switch (token) {
				case "{":
				case "[":
					depth++;
					return token + newLine();
				case "}":
				case "]":
					depth--;
					return newLine() + token;
				case ",": return token + newLine();
				case ":": return ": ";
				default: return token.trim();
			}
		});
	}
	function hexOfByte(byte) {
		return byte.toString(16).padStart(2, "0");
	}
	async function parseFormFields(parts, contentType) {
		return [...await new Response(new Blob(parts), { headers: { "content-type": contentType } }).formData()];
	}
	async function formValueView(value) {
		if (typeof value === "string") return h("code", "", indented(value));
		const description = [
			value.name,
			value.type,
			formatBytes(value.size)
		].filter(Boolean).join(" · ");
		const content = value.size > 0 ? await bodyView(new Uint8Array(await value.arrayBuffer()), value.type) : null;
		return h("div", "", mutedText(description), content);
	}
	function socketMessageView({ ms, from_client, text, base64, blocked }) {
		const heading = h("span", "quiet", `${blocked ? "blocked" : from_client ? "sent" : "received"} at ${formatDuration(ms)}  `);
		return h("pre", blocked ? "bad" : "", heading, text ?? `base64 ${base64}`);
	}
	const CURL_OWN_HEADERS = /^(host|content-length|content-encoding|transfer-encoding|connection|accept-encoding|proxy-.*)$/i;
	const INVISIBLE_CHARACTER = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/u;
	async function curlCommand({ method, url, request_headers, request_body }, bytes) {
		const contentType = headerOf(request_headers, "content-type");
		const form = bytes && /^multipart\//i.test(contentType) ? await formIn(bytes, contentType) : void 0;
		const bodyOptions = form ? form.map(curlFormOption) : curlDataOptions(request_body, bytes);
		const lines = [[
			"curl",
			"--globoff",
			"--compressed",
			"--url",
			url
		]];
		const isDefaultMethod = method === "GET" && !bodyOptions.length;
		if (method === "HEAD") lines.push(["--head"]);
		else if (!isDefaultMethod) lines.push(["--request", method]);
		for (const [name, value] of request_headers) {
			if (!/^[\w-]+$/.test(name) || CURL_OWN_HEADERS.test(name)) continue;
			if (form && /^content-type$/i.test(name)) continue;
			lines.push(["--header", value ? `${name}: ${value}` : `${name};`]);
		}
		return [...lines, ...bodyOptions].map((words) => words.map(shellWord).join(" ")).join(" \\\n  ");
	}
	function headerOf(headers, wanted) {
		return headers.find(([name]) => name.toLowerCase() === wanted)?.[1] ?? "";
	}
	function curlDataOptions(body, bytes) {
		if (!body?.size) return [];
		const text = bytes && textIn(bytes);
		if (text === void 0 || text.includes("\0")) return [["--data-binary", "@body"]];
		return [["--data-raw", text]];
	}
	function curlFormOption([name, value]) {
		const key = name.replaceAll("=", "%3D");
		if (typeof value === "string") return ["--form-string", `${key}=${value}`];
		return ["--form", `${key}=@${value.name.replace(/^[.-]|[^\p{L}\p{N}.-]/gu, "_") || "file"}`];
	}
	function shellWord(word) {
		if (/^[\w@:/.-]+$/.test(word)) return word;
		if (!INVISIBLE_CHARACTER.test(word)) return `'${word.replaceAll("'", "'\\''")}'`;
		return `$'${Array.from(word, escapeForDollarQuotes).join("")}'`;
	}
	function escapeForDollarQuotes(character) {
		if (!INVISIBLE_CHARACTER.test(character) && !/['\\!]/.test(character)) return character;
		const bytes = new TextEncoder().encode(character);
		return Array.from(bytes, (byte) => `\\x${hexOfByte(byte)}`).join("");
	}
	function joinJournal(run) {
		for (const [slot, row] of run.requests.entries()) row.slot = slot;
		const rowsByLine = new Map(run.requests.map((row) => [row.line, row]));
		for (const entry of run.journal) {
			const row = entry.line === null ? void 0 : rowsByLine.get(entry.line);
			if (row) row.entry = entry;
			else if (entry.line === null) run.requests.push(rowOf(run, entry));
		}
		run.requests.sort((a, b) => a.t - b.t);
		for (const rows of Map.groupBy(run.requests, ({ step }) => step).values()) setWaterfallSpan(rows);
	}
	function rowOf(run, item) {
		if (item.line !== null) {
			const row = run.requests.find(({ line }) => line === item.line);
			if (row) return row;
		}
		const entry = item;
		return {
			...entry,
			line: void 0,
			failed: null,
			entry
		};
	}
	function isWrite(row) {
		const isPermitted = row.decision === "allowed" || row.decision === "approved";
		return row.kind === "write" && row.source !== "simulated" && isPermitted;
	}
	function isBlocked(row) {
		return row.decision === "blocked";
	}
	function isDropped(row) {
		return row.decision === "dropped";
	}
	function senderMark({ sender }) {
		if (sender !== "client" && sender !== "command") return null;
		return h("span", "pill", `the ${sender}'s`);
	}
	function requestTable(currentRun) {
		return searchableTable({
			id: "requests",
			title: "Requests",
			noun: "request",
			columns: {
				step: "Step",
				method: "Method",
				address: "Address",
				outcome: "Status",
				type: "Type",
				size: "Size",
				time: "Time",
				waterfall: "Within its step"
			},
			filters: {
				All: (row) => !isDropped(row),
				Writes: isWrite,
				Blocked: isBlocked,
				Failed: (row) => !!row.failed,
				Dropped: isDropped
			},
			searchText: requestSearchText,
			render: (row) => requestRow(currentRun(), row)
		});
	}
	function requestRow(run, row) {
		const addressCell = address(row.url);
		if (row.operation) addressCell.append(h("span", "operation", row.operation));
		const sender = senderMark(row);
		if (sender) addressCell.append(sender);
		return h("button", {
			className: "row request",
			onclick: () => openRequest(run, row)
		}, h("span", "step", shownNumber(row.step)), h("span", row.kind === "write" ? "method write" : "method", row.method), addressCell, h("span", "outcome", requestOutcomeView(row)), h("span", "type", row.type?.replace(/^(text|application)\//, "")), h("span", "size", row.size && formatBytes(row.size)), h("span", "time", row.ms && formatDuration(row.ms)), waterfall(row));
	}
	function openRequest(run, row) {
		openDialog("drawer", h("span", "", h("span", "method", row.method), requestOutcomeView(row)), h("p", "code url", row.url), asyncContent(loadRequestDetails(run, row)));
	}
	function setWaterfallSpan(rows) {
		const start = rows[0].t;
		let end = rows[rows.length - 1].t + 1;
		for (const { t, ms = 0, status, type } of rows) if (status && !(status === 101 || type === "text/event-stream")) end = Math.max(end, t + ms);
		for (const row of rows) row.span = [start, end - start];
	}
	function requestSearchText(row) {
		return [
			row.method,
			row.url,
			row.status,
			row.decision,
			row.type,
			row.operation,
			row.entry?.sent
		].join(" ");
	}
	function waterfall({ t, ms = 0, wait_ms, status, span }) {
		const [spanStart, spanLength] = span ?? [t, 1];
		const delay = t - spanStart;
		const waitingPercent = status && ms ? 100 * (wait_ms ?? 0) / ms : 100;
		const bar = h("span");
		bar.style.marginLeft = `${Math.min(100, 100 * delay / spanLength)}%`;
		bar.style.width = `${Math.min(100, 100 * ms / spanLength)}%`;
		bar.style.setProperty("--waiting", `${waitingPercent}%`);
		return h("span", {
			className: "waterfall",
			title: `began after ${formatDuration(delay)}, took ${formatDuration(ms)}`
		}, bar);
	}
	function requestOutcomeView(row) {
		if (isBlocked(row)) return h("span", "pill bad", "blocked");
		if (isDropped(row)) return h("span", "pill", "dropped");
		if (row.source === "simulated") return h("span", "pill warn", "simulated");
		const text = requestStatusText(row);
		if (row.failed) return h("span", isWrite(row) ? "pill bad" : "pill warn", text);
		return h("span", isWrite(row) ? "pill write" : "status", text);
	}
	function requestStatusText({ failed, status, line, decision }) {
		if (failed && status && status < 400) return "broke off";
		return status ?? (line !== void 0 ? "no reply" : decision);
	}
	async function loadRequestDetails(run, row) {
		const exchange = row.slot === void 0 ? void 0 : await loadExchange(run, row.slot);
		const message = row.entry?.message;
		const summary = [requestFacts(row, exchange), message && h("details", { open: true }, h("summary", "", "Message"), h("pre", "", indented(message)))];
		if (!exchange) return summary;
		return [
			...summary,
			curlView(exchange, run.body_limit),
			...exchangeParts(exchange, run.body_limit)
		];
	}
	async function loadExchange(run, slot) {
		return (await loadJson(run.exchanges[Math.floor(slot / run.batch)]))[slot % run.batch];
	}
	function requestFacts(row, exchange) {
		const { entry } = row;
		const outcome = row.failed ?? entry?.outcome;
		const ruling = exchange ?? entry;
		return definitionList([
			["Outcome", outcome && h("span", row.failed ? "failure" : "", outcome)],
			["Decision", `${row.decision} ${row.kind}: ${ruling?.reason}`],
			["Sender", senderMark(row)],
			["Rule", ruling?.rule || null],
			["Permission", entry?.permission],
			["To allow it", entry?.remedy && h("code", "remedy", entry.remedy)],
			["Operation", row.operation],
			["Error", outcome ? null : exchange?.error],
			["Answered by", exchange?.status && [
				exchange.source,
				exchange.protocol,
				formatDuration(row.ms ?? 0)
			].filter(Boolean).join(" · ")],
			["Step", row.step && h("a", { href: `#step-${row.step}` }, `Step ${row.step}`)]
		]);
	}
	function curlView(exchange, bodyLimit) {
		if (!/^https?:/.test(exchange.url)) return null;
		const preview = h("div");
		return h("div", "curl", copyButton("Copy as curl", async () => {
			const command = await curlCommand(exchange, await loadWholeBody(exchange.request_body, bodyLimit));
			fill(preview, h("pre", "remedy", command), mutedText("It is sent unguarded. Put back what is REDACTED, and supply any file after @."));
			return command;
		}), preview);
	}
	async function loadWholeBody(body, bodyLimit) {
		if (!body?.sha256 || body.truncated) return void 0;
		const bytes = await loadBytes(`body-${body.sha256}`).catch(() => void 0);
		return bytes && bytes.length <= bodyLimit ? bytes : void 0;
	}
	function exchangeParts({ request_headers, request_body, response_headers, response_body, messages }, bodyLimit) {
		return [
			headersPart("Request headers", request_headers),
			bodyPart("Request body", request_body, bodyLimit, (bytes) => bodyView(bytes, headerOf(request_headers, "content-type"))),
			headersPart("Response headers", response_headers),
			bodyPart("Response body", response_body, bodyLimit, (bytes) => bodyView(bytes, headerOf(response_headers, "content-type"))),
			bodyPart("Messages", messages, bodyLimit, socketView)
		];
	}
	function headersPart(title, headers) {
		if (!headers.length) return null;
		return h("details", "headers", h("summary", "", title, h("span", "count", headers.length)), definitionList(headers));
	}
	function bodyPart(title, body, bodyLimit, render) {
		if (!body || !(body.size || body.sha256 || body.omitted)) return null;
		const key = body.sha256 && `body-${body.sha256}`;
		async function renderLoaded(bytes) {
			return [bytes.length > bodyLimit && mutedText(`Only the first ${formatBytes(bodyLimit)} are in the report; webwitness export har has the rest.`), await render(bytes)];
		}
		return h("details", { open: true }, h("summary", "", title, h("span", "count", formatBytes(body.size))), body.truncated && mutedText("Only the start was recorded."), key ? asyncContent(loadBytes(key).then(renderLoaded)) : mutedText(`Not recorded: ${body.omitted ?? "it was empty"}`));
	}
	function testName({ project, file, title }) {
		return `${project ? `[${project}] ` : ""}${file ? `${file} › ` : ""}${title}`;
	}
	function lastAttempts({ tests }) {
		return [...new Map(tests.map((test) => [testName(test), test])).values()].sort((a, b) => Number(hasTestFailed(b)) - Number(hasTestFailed(a)) || testName(a).localeCompare(testName(b)));
	}
	function groupedByTest(steps) {
		return [...Map.groupBy(steps, ({ test }) => test).values()].flat();
	}
	function testTable(currentRun) {
		return searchableTable({
			id: "tests",
			title: "Tests",
			noun: "test",
			columns: {
				step: "Steps",
				level: "Outcome",
				text: "Test"
			},
			filters: {
				All: () => true,
				Failed: hasTestFailed,
				Retried: ({ attempt }) => attempt > 1
			},
			searchText: testSearchText,
			render: (test) => testRow(currentRun(), test)
		});
	}
	function hasTestFailed({ outcome, ended }) {
		return outcome === "failed" || outcome === "interrupted" && ended !== null;
	}
	function testSearchText(test) {
		return `${testName(test)} ${test.outcome}`;
	}
	function testRow(run, test) {
		const steps = run.steps.filter((step) => step.test === test.test);
		const isRunning = test.ended === null && run.manifest.status === "running";
		const isLeftOut = run.left_out.includes(test.test);
		let outcome = isRunning ? "running" : test.outcome;
		if (outcome === "passed" && test.attempt > 1) outcome = "flaky";
		let tone = "";
		if (hasTestFailed(test)) tone = "bad";
		else if (outcome === "passed") tone = "good";
		else if (outcome === "flaky") tone = "warn";
		const remarks = [];
		if (test.attempt > 1) remarks.push(`attempt ${test.attempt}`);
		if (test.ended !== null) remarks.push(formatDuration(test.ended - test.t));
		function goToStep() {
			const target = hasTestFailed(test) ? steps.at(-1) : steps.at(0);
			if (target) location.hash = `step-${target.step}`;
			else if (isLeftOut) explainLeftOut(run.manifest.id, test.title);
		}
		return h("button", {
			className: "row message",
			onclick: goToStep
		}, h("span", "step", isLeftOut ? "…" : String(steps.length)), h("span", "level", h("span", `pill ${tone}`, outcome)), h("span", "text", testName(test).slice(0, 500), h("span", "query", `  ${remarks.join(", ")}`)));
	}
	const MAX_COMMAND_TEXT = 400;
	const MAX_REMARK_LINE = 500;
	function runOverview(run) {
		const { manifest, overview } = run;
		const elapsed = Date.parse(manifest.ended ?? "") - Date.parse(manifest.started);
		const figures = run.tests.length ? suiteFigures(run) : [countFigure(overview.steps, "step"), countFigure(overview.requests, "request")];
		if (elapsed >= 0) figures.push(["duration", formatDuration(elapsed)]);
		const isTicked = overview.tone !== "bad";
		return [verdictView(overview, runContext(manifest), figures), groupsView(runFindingGroups(run), isTicked)];
	}
	function suiteFigures(run) {
		const { flaky, causes, writes, blocks } = run.overview;
		const outcomes = Map.groupBy(lastAttempts(run), ({ outcome }) => outcome);
		const skipped = outcomes.get("skipped")?.length;
		return [
			["passed", formatNumber((outcomes.get("passed")?.length ?? 0) - flaky.length)],
			["failed", formatNumber(causes.filter(({ test }) => test).length)],
			["flaky", formatNumber(flaky.length)],
			["skipped", skipped ? formatNumber(skipped) : ""],
			countFigure(writes, "write"),
			["blocked", formatNumber(blocks)]
		];
	}
	function verdictView({ tone, headline, detail }, context, figures) {
		const sentence = detail.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
		const figureViews = figures.map(([name, value]) => value && h("div", "", h("b", "", value), name));
		return h("div", `verdict ${tone}`, h("span", "emblem", icon(tone)), h("div", "words", h("h1", "", headline), h("p", "detail", sentence), context), h("div", "figures", figureViews));
	}
	function groupsView(groups, isTicked = true) {
		const filledViews = groups.filter(({ count }) => count).map(findingGroupView);
		const empty = groups.filter(({ count, none }) => !count && none);
		const emptyViews = empty.map(({ none }) => h("span", "", isTicked && icon("good"), none));
		return h("div", "card findings", filledViews, empty.length > 0 && h("p", "clear", emptyViews));
	}
	function findingView(what, why, { count = 1, step }, onclick) {
		return h("div", "finding", h("div", "", h("button", {
			className: "what",
			onclick
		}, what), why && h("p", "why", why)), count > 1 && h("span", "pill", `${formatNumber(count)}×`), step && h("a", {
			className: "jump",
			href: `#step-${step}`
		}, `Step ${shownNumber(step)}`, icon("next")));
	}
	function listing(items, render) {
		return {
			count: items.reduce((sum, { count = 1 }) => sum + count, 0),
			list: pagedList(items, 4, render)
		};
	}
	function runDetails({ manifest, overview }) {
		const exitStatus = manifest.exit_code === null ? "" : `, exit status ${manifest.exit_code}`;
		const runFacts = definitionList([
			["Id", manifest.id],
			["Command", manifest.command.join(" ") || null],
			["Status", manifest.status + exitStatus],
			["Started", manifest.started],
			["Commit", manifest.git_commit],
			["Browser", manifest.versions.browser],
			["webwitness", manifest.versions.webwitness],
			["Freeze", freezeText(manifest.freeze)],
			["The command reached", overview.reached.join("\n") || null],
			["Digest", overview.digest ?? "not sealed"]
		]);
		const settingFacts = definitionList(Object.entries(manifest.settings ?? {}).filter(([, value]) => isSettingInForce(value)).map(([name, value]) => [name, settingText(value)]));
		return h("div", "card details", h("div", "", h("h3", "", "Run"), runFacts), h("div", "", h("h3", "", "Settings in force"), settingFacts));
	}
	function countFigure(count, noun) {
		return [count === 1 ? noun : `${noun}s`, formatNumber(count)];
	}
	function runContext({ command, started, git_commit }) {
		return h("p", "context", command.length > 0 && h("code", "", command.join(" ").slice(0, MAX_COMMAND_TEXT)), h("span", "", started.replace(/T(\d\d:\d\d).*/, " $1 UTC")), git_commit && h("span", "", `commit ${git_commit.slice(0, 8)}`));
	}
	function findingGroupView({ tone, symbol, title, count, list }) {
		const heading = h("h2", "", icon(symbol), title, h("span", "count", formatNumber(count)));
		return h("div", `group ${tone}`, heading, list);
	}
	function runFindingGroups(run) {
		const { overview, manifest } = run;
		const failedTests = overview.causes.filter(({ test }) => test);
		const lastLines = overview.causes.filter(({ test }) => !test);
		const warnings = manifest.warnings.map((text) => ({
			text,
			count: 1,
			step: null
		}));
		return [
			{
				tone: "bad",
				symbol: "bad",
				title: "Failed tests",
				...listing(failedTests, (cause) => runFailureFinding(run, cause))
			},
			{
				tone: "warn",
				symbol: "caution",
				title: "Flaky tests",
				...listing(overview.flaky, (cause) => runFailureFinding(run, cause))
			},
			{
				tone: "bad",
				symbol: "bad",
				title: "Failed checks",
				...listing(overview.failed_checks, (check) => runRemarkFinding(run, check))
			},
			{
				tone: "bad",
				symbol: "bad",
				title: "The command's last lines",
				...listing(lastLines, (cause) => runFailureFinding(run, cause))
			},
			{
				tone: "write",
				symbol: "write",
				title: "Writes let through",
				none: "No writes went through",
				...listing(overview.permitted, (write) => runRequestFinding(run, write, permittedWriteExplanation(write)))
			},
			{
				tone: "bad",
				symbol: "blocked",
				title: "Blocked",
				none: "Nothing blocked",
				...listing(overview.blocked, (blocked) => runRequestFinding(run, blocked, [`Never sent: ${blocked.reason}`]))
			},
			{
				tone: "warn",
				symbol: "caution",
				title: "Simulated, and not sent",
				...listing(overview.simulated, (simulated) => runRequestFinding(run, simulated, [simulated.outcome]))
			},
			{
				tone: "bad",
				symbol: "error",
				title: "Console errors",
				none: "No console errors",
				...listing(overview.console_errors, (error) => runRemarkFinding(run, error))
			},
			{
				tone: "warn",
				symbol: "failed",
				title: "Failed requests",
				none: "No failed requests",
				...listing(overview.failed_requests, (failed) => runRequestFinding(run, failed, [failed.reason]))
			},
			{
				tone: "warn",
				symbol: "caution",
				title: "Gaps in the record",
				none: manifest.status === "incomplete" ? void 0 : "No gaps in the record",
				...listing(overview.gaps, (gap) => runRemarkFinding(run, gap))
			},
			{
				tone: "warn",
				symbol: "caution",
				title: "Warnings",
				...listing(warnings, (warning) => runRemarkFinding(run, warning))
			}
		];
	}
	function runFailureFinding(run, cause) {
		const { test, headline, text, place } = cause;
		const isFirst = cause === run.overview.causes[0];
		const saysMoreThanHeadline = text.trim() !== headline.trim();
		const isQuoted = !test || isFirst && saysMoreThanHeadline;
		const open = () => openDialog("drawer", test ?? "The last lines", h("pre", "", text));
		const view = findingView(test ?? headline, [!isQuoted && headline, place && h("code", "quoted", place)], cause, open);
		if (isQuoted) view.firstElementChild?.append(scrollable(text));
		return view;
	}
	function runRequestFinding(run, request, explanation) {
		const { method, url, operation, sent } = request;
		return findingView([
			h("span", "method", method),
			address(url),
			operation && h("span", "operation", operation)
		], [
			senderMark(request),
			...explanation,
			sent && h("code", "sent", sent)
		], request, () => openRequest(run, rowOf(run, request)));
	}
	function permittedWriteExplanation(write) {
		return [
			write.outcome && h("span", `pill ${write.failed ? "bad" : ""}`, write.failed && "Failed: ", write.outcome),
			write.flagged && h("span", "pill warn", "unguarded"),
			write.decision === "allowed" && "Allowed by ",
			h("b", "", write.permission ?? write.reason)
		];
	}
	function runRemarkFinding(run, remark) {
		return findingView(remark.text.slice(0, MAX_REMARK_LINE).split("\n")[0], null, remark, () => {
			const message = run.messages.find(({ text }) => text === remark.text);
			if (message) openMessage(message);
			else openDialog("drawer", "Note", h("pre", "", remark.text));
		});
	}
	function freezeText(freeze) {
		if (!freeze) return "none";
		const clock = freeze.clock === null ? "real clock" : `clock from ${new Date(freeze.clock).toJSON()}`;
		const timers = freeze.stepped_timers ? ", stepped timers" : "";
		return `${clock}, seed ${freeze.seed}${timers}`;
	}
	function isSettingInForce(value) {
		if (value === null || value === false) return false;
		const text = settingText(value);
		return text !== "" && text !== "{}";
	}
	function settingText(value) {
		if (Array.isArray(value)) return value.map(settingText).join("\n");
		if (value && typeof value === "object") return JSON.stringify(value);
		return String(value);
	}
	function outputTable() {
		return searchableTable({
			id: "output",
			title: "Output",
			noun: "line",
			columns: {
				step: "Step",
				text: "Line"
			},
			filters: {
				All: () => true,
				stdout: ({ stream }) => stream === "stdout",
				stderr: ({ stream }) => stream === "stderr"
			},
			searchText: (line) => line.text,
			render: printedLineRow
		});
	}
	function printedLines(output) {
		return output.flatMap((printed) => {
			const lines = printed.text.split("\n").filter((text) => text.trim());
			if (printed.follows_cut) lines.unshift("(what came before this was not kept)");
			return lines.map((text) => ({
				...printed,
				text,
				whole: printed.text
			}));
		});
	}
	function printedLineRow({ step, text, whole }) {
		return h("button", {
			className: "row message",
			onclick: () => openDialog("drawer", "Output", h("pre", "", whole))
		}, h("span", "step", shownNumber(step)), h("span", "text printed", text.slice(0, 500)));
	}
	const MAX_MATCHES = 100;
	const EXCERPT_CONTEXT = 50;
	const PLACES_AT_ONCE = 32;
	const SEARCH_DELAY_MS = 200;
	function openSearch(run, inspect) {
		const field = h("input", {
			type: "search",
			ariaLabel: "Text to search for",
			placeholder: "A text in a page, a body, a header or a log"
		});
		const status = h("p", {
			className: "quiet",
			role: "status"
		});
		const results = h("div", "results");
		const dialog = openDialog("drawer", "Search the run", h("div", "bar", field), status, results);
		let timer = 0;
		field.oninput = () => {
			clearTimeout(timer);
			timer = setTimeout(search, SEARCH_DELAY_MS, field.value);
		};
		field.focus();
		async function search(typed) {
			const text = typed.trim().toLowerCase();
			fill(results);
			fill(status, text && "Searching…");
			if (!text) return;
			const isStillWanted = () => dialog.open && field.value === typed;
			const placesByKind = searchablePlaces(run, (step) => {
				dialog.close();
				inspect(step, text);
			});
			let matchCount = 0;
			let unreadCount = 0;
			for (const [title, places] of Object.entries(placesByKind)) {
				const outcome = await searchPlaces(places, text, isStillWanted);
				if (!outcome) return;
				const { matches, unread } = outcome;
				matchCount += matches.length;
				unreadCount += unread;
				if (!matches.length) continue;
				const tally = h("span", "count", matches.length < MAX_MATCHES ? matches.length : `the first ${matches.length}`);
				results.append(h("h3", "", title, tally), pagedList(matches, 3, searchMatchView));
			}
			const summary = matchCount ? "The earliest of each kind comes first" : "It is nowhere in the report";
			const caveat = unreadCount ? `; ${counted(unreadCount, "file")} that the report does not hold could not be searched` : "";
			fill(status, `${summary}${caveat}.`);
		}
	}
	async function searchPlaces(places, text, isStillWanted) {
		const matches = [];
		let unread = 0;
		for (let start = 0; start < places.length && matches.length < MAX_MATCHES; start += PLACES_AT_ONCE) {
			const batch = places.slice(start, start + PLACES_AT_ONCE);
			const contents = await Promise.allSettled(batch.map(({ read }) => read()));
			if (!isStillWanted()) return void 0;
			for (const [index, content] of contents.entries()) {
				if (content.status === "rejected") {
					unread++;
					continue;
				}
				const excerpt = excerptOf(content.value, text);
				if (excerpt) matches.push({
					...batch[index],
					excerpt,
					isFirst: !matches.length
				});
			}
		}
		return {
			matches,
			unread
		};
	}
	function searchablePlaces(run, openStep) {
		const exchangeAt = cachedExchangeLoader(run);
		function exchangePlaces(side) {
			return run.requests.map((row) => ({
				step: row.step,
				read: () => searchableExchangeText(row, side, exchangeAt),
				name: () => h("span", "", h("span", "method", row.method), address(row.url)),
				open: () => openRequest(run, row)
			}));
		}
		return {
			"In the page": run.steps.map((step) => ({
				step: step.step,
				read: () => searchablePageText(step),
				name: () => step.label,
				open: () => openStep(step.step)
			})),
			"In a response": exchangePlaces("response"),
			"In a request": exchangePlaces("request"),
			"In the console": run.messages.map((message) => ({
				step: message.step,
				read: () => message.text,
				name: () => message.level,
				open: () => openMessage(message)
			})),
			"In the command's output": run.output.map(({ step, text, stream }) => ({
				step,
				read: () => text,
				name: () => stream === "both" ? "output" : stream,
				open: () => openDialog("drawer", "Output", h("pre", "", text))
			}))
		};
	}
	function cachedExchangeLoader(run) {
		const batches = new Map();
		return async (slot) => {
			const batchIndex = Math.floor(slot / run.batch);
			if (!batches.has(batchIndex)) batches.set(batchIndex, loadJson(run.exchanges[batchIndex]));
			return (await batches.get(batchIndex))?.[slot % run.batch];
		};
	}
	async function searchableExchangeText({ slot, url, type, entry }, side, exchangeAt) {
		const rowTexts = side === "request" ? [withEscapesDecoded(url), entry?.message] : [];
		if (slot === void 0) return rowTexts.join("\n");
		const exchange = await exchangeAt(slot);
		const isMedia = side === "response" && /^(image|font|audio|video)\/(?!svg)/.test(type ?? "");
		const socketMessages = side === "response" ? exchange?.messages : null;
		const bodies = isMedia ? [] : [exchange?.[`${side}_body`], socketMessages];
		const decodedTexts = (await Promise.all(bodies.map((body) => body?.sha256 && loadText(`body-${body.sha256}`)))).map((text) => text && withEscapesDecoded(text));
		const headerLines = (exchange?.[`${side}_headers`] ?? []).map(([name, value]) => `${name}: ${value}`);
		return [
			...rowTexts,
			...decodedTexts,
			...headerLines
		].join("\n");
	}
	async function searchablePageText({ pages: [before, after] }) {
		const page = after ?? before;
		if (!page) return "";
		const markup = await loadText(page.dom);
		return unescaped(`${markup.replace(/<[^>]*>/g, "").replace(/\s+/g, " ")}\n${markup}`);
	}
	function withEscapesDecoded(text) {
		const jsonEscape = /\\u([\da-f]{4})|\\([/"])/gi;
		const decoded = (/^[^\s=]+=\S*$/.test(text) ? [...new URLSearchParams(text)].map(([name, value]) => `${name}=${value}`).join("&") : unescaped(text)).replace(jsonEscape, (_, hex, character) => character ?? String.fromCharCode(parseInt(hex, 16)));
		return decoded === text ? text : `${decoded}\n${text}`;
	}
	function excerptOf(content, text) {
		const literalPattern = [...text.replace(/\s/g, "")].map((character) => character.replace(/[\\^$.*+?()[\]{}|]/, "\\$&")).join(" ?");
		const match = new RegExp(literalPattern, "iu").exec(content);
		if (!match) return void 0;
		const start = match.index;
		const end = start + match[0].length;
		const before = content.slice(Math.max(0, start - EXCERPT_CONTEXT), start).replace(/.*\n */s, "");
		const after = content.slice(end, end + EXCERPT_CONTEXT).split("\n")[0];
		return [
			before,
			h("mark", "", match[0]),
			after
		];
	}
	function searchMatchView({ name, open, step, excerpt, isFirst }) {
		return h("div", "finding", h("div", "", h("button", {
			className: "what",
			onclick: open
		}, name()), h("p", "why code", excerpt)), isFirst && h("span", "pill write", "first"), step && h("a", {
			className: "jump",
			href: `#step-${step}`
		}, `Step ${shownNumber(step)}`));
	}
	const MAX_UNSCROLLED_CHARACTERS = 200;
	function changesView({ changes, omitted }) {
		if (!changes.length) return [mutedText("The DOM did not change.")];
		return [pagedList(changes, 5, changeView), omitted && mutedText(`${counted(omitted, "further change")} not listed.`)];
	}
	function changeView(change) {
		const pieces = h("p", "pieces", valueDiffView(change));
		if (pieces.textContent.length > MAX_UNSCROLLED_CHARACTERS) pieces.tabIndex = 0;
		return h("div", "change", h("p", {
			className: "path",
			title: change.path
		}, placeOf(change)), pieces);
	}
	function placeOf({ kind, path, attribute, off_screen }) {
		let place = ({
			added: "added ",
			removed: "removed ",
			moved: "reordered in "
		}[kind] ?? "") + path;
		if (attribute) place += ` [${attribute}]`;
		if (off_screen) place += `; ${off_screen}`;
		return place;
	}
	function valueDiffView({ words, before, after }) {
		if (words.length) return words.map(segmentView);
		if (after === null) return [h("del", "", before || "\"\"")];
		if (before === null) return [h("ins", "", after || "\"\"")];
		return [
			h("del", "", before),
			" ",
			h("ins", "", after)
		];
	}
	function segmentView({ state, text }) {
		if (state === "added") return h("ins", "", text);
		if (state === "removed") return h("del", "", text);
		return text;
	}
	function patchView({ path, summary, patch }) {
		const lines = patch?.trimEnd().split("\n").map(lineView);
		return h("div", "patch", h("p", "", h("code", "", path), summary && h("span", "quiet", summary)), lines && scrollable(lines));
	}
	function lineView(line) {
		if (line.startsWith("+")) return h("ins", "", line);
		if (line.startsWith("-")) return h("del", "", line);
		return h("span", line.startsWith("@@") ? "quiet" : "", line);
	}
	function stepFrames(run) {
		const notDropped = run.requests.filter((row) => !isDropped(row));
		const requests = Map.groupBy(notDropped, ({ step }) => step);
		const messages = Map.groupBy(run.messages, ({ step }) => step);
		const output = Map.groupBy(run.output, ({ step }) => step);
		return groupedByTest(run.steps).map((step) => stepFrame(run, step, {
			requests: requests.get(step.step) ?? [],
			messages: messages.get(step.step) ?? [],
			output: output.get(step.step) ?? []
		}));
	}
	function stepFrame(run, step, stepLogs) {
		const marks = stepMarks(run, step, stepLogs);
		return {
			number: step.step,
			label: step.label,
			url: step.url,
			test: stepTestLabels(run, step),
			marks,
			sides: stepSides(step),
			notes: () => stepNotes(step),
			panes: () => [pane("Page changes", null, stepChangesView(step)), stepLogPanes(run, stepLogs)],
			version: JSON.stringify([
				step,
				stepLogs.requests.length,
				stepLogs.messages.length,
				marks
			])
		};
	}
	function stepMarks(run, step, { requests, messages }) {
		const isFailurePoint = run.overview.causes.some((cause) => cause.step === step.step);
		const hasWritten = requests.some((row) => isWrite(row) && !row.failed);
		const marks = [];
		if (isFailurePoint) marks.push({
			tone: "bad",
			symbol: "bad",
			title: "It failed after this step"
		});
		if (step.check?.held === false) marks.push({
			tone: "bad",
			symbol: "bad",
			title: "This check failed"
		});
		if (step.check?.held) marks.push({
			tone: "good",
			symbol: "good",
			title: "This check held"
		});
		if (requests.some(isBlocked)) marks.push({
			tone: "bad",
			symbol: "blocked",
			title: "Something was blocked"
		});
		if (messages.some(isError)) marks.push({
			tone: "bad",
			symbol: "error",
			title: "A console error"
		});
		if (requests.some(({ failed }) => failed)) marks.push({
			tone: "warn",
			symbol: "failed",
			title: "A request failed"
		});
		if (hasWritten) marks.push({
			tone: "write",
			symbol: "write",
			title: "A write went through"
		});
		if (step.gap) marks.push({
			tone: "warn",
			symbol: "caution",
			title: "A gap in the record"
		});
		return marks;
	}
	function stepTestLabels(run, step) {
		const test = step.test === null ? void 0 : run.tests[step.test];
		if (!test) return void 0;
		const attempt = test.attempt > 1 ? ` (attempt ${test.attempt})` : "";
		return {
			title: test.title,
			name: testName(test) + attempt
		};
	}
	function stepSides(step) {
		const absent = missingShotReason(step);
		const [pageBefore, pageAfter] = step.pages;
		const outlines = step.box && step.viewport ? [step.box] : [];
		return [{
			label: "Before",
			key: step.before_shot,
			absent,
			outlines,
			span: step.viewport,
			page: pageBefore
		}, {
			label: "After",
			key: step.after_shot,
			absent,
			page: pageAfter
		}];
	}
	function missingShotReason(step) {
		if (step.is_under_way) return "Waiting: the step is still under way";
		return step.gap ? `Not captured: ${step.gap}` : "Not captured";
	}
	function stepNotes({ gap, unsettled, answer, files = [], tab, hook, test, state_shots: stateShots }) {
		return [
			hook && h("p", "note", `Shared between tests: ${hook}`),
			tab > 1 && test === null && h("p", "note", `In tab ${tab}`),
			gap && h("p", "note warn", icon("caution"), `A gap in the record: ${gap}`),
			unsettled && h("p", "note warn", icon("caution"), `Captured before the page had settled: ${unsettled}`),
			answer && h("pre", {
				className: "answer",
				tabIndex: 0
			}, answer),
			...files.map(patchView),
			stateShots.length > 0 && earlierStatesView(stateShots)
		];
	}
	function earlierStatesView(keys) {
		const pictures = keys.map((key, index) => asyncContent(loadScreenshot(key).then((image) => Object.assign(image, { alt: `State ${index + 1}` }))));
		return h("div", "earlier-states", h("p", "note", "On the way, the page showed:"), h("div", "pictures", pictures));
	}
	function stepChangesView(step) {
		if (step.changes) return asyncContent(loadJson(step.changes).then(changesView));
		return mutedText(step.before_shot && step.after_shot ? "The DOM did not change." : "There is nothing to compare.");
	}
	function stepLogPanes(run, { requests, messages, output }) {
		const notableFirst = requests.toSorted((a, b) => Number(isNotableRequest(b)) - Number(isNotableRequest(a)));
		const requestList = requests.length ? pagedList(notableFirst, 6, (row) => requestRow(run, row)) : mutedText("None.");
		const messageList = messages.length ? pagedList(messages, 5, messageRow) : mutedText("Nothing.");
		const printed = output.map(({ text }) => text).join("\n");
		return h("div", "", pane("Requests", requests.length, requestList), pane("Console", messages.length, messageList), printed && pane("Output", null, scrollable(printed)));
	}
	function isNotableRequest(row) {
		return isBlocked(row) || isWrite(row) || !!row.failed;
	}
	const KEY_SYMBOLS = {
		ArrowLeft: "←",
		ArrowRight: "→"
	};
	function readModel() {
		return JSON.parse(document.getElementById("model")?.textContent ?? "");
	}
	function mount(subject, sections, ...actions) {
		const links = sections.filter(({ id }) => id).map(({ id }) => h("a", { href: `#${id}` }, id[0].toUpperCase() + id.slice(1)));
		const bar = h("div", "", h("span", "brand", icon("eye"), "webwitness"), h("span", "code", subject), h("nav", "", links), actions, iconButton("theme", "Light or dark", switchTheme), iconButton("keys", "Keyboard shortcuts", showShortcuts));
		document.body.prepend(h("header", "top", bar), h("main", "", sections));
		shortcuts.set("t", {
			help: "Light or dark",
			act: switchTheme
		});
		shortcuts.set("?", {
			help: "These shortcuts",
			act: showShortcuts
		});
		addEventListener("keydown", runShortcut);
	}
	function runSections() {
		let current;
		const tests = testTable(() => current);
		const summary = h("section", { id: "summary" });
		const film = filmSection(() => current.left_out.length && explainLeftOut(current.manifest.id), true);
		const logs = logSections();
		shortcuts.set("s", {
			help: "Search the whole run",
			act: search
		});
		function search() {
			openSearch(current, (step, text) => {
				location.hash = `step-${step}`;
				film.seek(text);
			});
		}
		function update(run, { isLive = false } = {}) {
			joinJournal(run);
			current = run;
			numberWithinTests(run.steps.map(({ step, test }) => ({
				name: step,
				test
			})));
			fill(summary, runOverview(run));
			tests.element.hidden = !run.tests.length;
			tests.update(lastAttempts(run));
			logs.update(run);
			film.update(stepFrames(run), isLive, run.overview.causes[0]?.step);
		}
		return {
			sections: [
				summary,
				film.element,
				tests.element,
				...logs.sections
			],
			update,
			searchButton: iconButton("search", "Search the run", search)
		};
	}
	function logSections() {
		let current;
		const requests = requestTable(() => current);
		const messages = consoleTable();
		const details = h("section", { id: "details" });
		const output = outputTable();
		shortcuts.set("/", {
			help: "Filter the requests",
			act: () => requests.searchField.focus()
		});
		function update(run) {
			current = run;
			requests.update(run.requests);
			messages.update(run.messages);
			output.element.hidden = !run.output.length;
			output.update(printedLines(run.output));
			fill(details, h("header", "", h("h2", "", "Details")), runDetails(run));
		}
		return {
			sections: [
				requests.element,
				messages.element,
				output.element,
				details
			],
			update
		};
	}
	function runShortcut(event) {
		const shortcut = shortcuts.get(event.key);
		const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
		if (!shortcut || hasModifier || isKeyForInput(event) || document.querySelector("dialog[open]")) return;
		event.preventDefault();
		shortcut.act();
	}
	function isKeyForInput({ target, key }) {
		if (!(target instanceof HTMLInputElement)) return false;
		if (target.type === "checkbox") return false;
		return target.type !== "range" || /^(Arrow|Home|End)/.test(key);
	}
	function switchTheme() {
		const { style } = document.documentElement;
		style.colorScheme = (style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches) ? "light" : "dark";
	}
	function showShortcuts() {
		const lines = [];
		for (const [help, entries] of Map.groupBy(shortcuts, ([, shortcut]) => shortcut.help)) {
			const keys = entries.map(([key]) => h("kbd", "", KEY_SYMBOLS[key] ?? key));
			lines.push([help, h("span", "", keys)]);
		}
		openDialog("help", "Keyboard shortcuts", definitionList(lines));
	}
	const ANSWER_DELAY_MS = 700;
	const LINGER_MS = 5e3;
	const DOCK_REFRESH_MS = 500;
	const MAX_NOTIFICATION_TEXT = 200;
	const CONFIRMATIONS = {
		once: "Approved once",
		run: "Approved for this run",
		always: "Approved always",
		deny: "Denied"
	};
	const HAND_OVER_CONFIRMATIONS = {
		once: "Handed back",
		deny: "Declined"
	};
	const MAX_ADDRESS = 140;
	function questionList(callServer) {
		const cards = new Map();
		const heading = h("h2");
		const list = h("div", "questions");
		const notifyButton = h("button", {
			className: "more",
			onclick: () => Notification.requestPermission().then(refresh)
		}, "Notify me");
		const element = h("aside", {
			className: "dock",
			ariaLabel: "Held requests"
		}, h("div", "heading", h("div", { role: "status" }, heading), notifyButton), list);
		setInterval(refresh, DOCK_REFRESH_MS);
		function show(waiting) {
			for (const [id, card] of cards) if (!waiting.some((held) => held.id === id)) card.settle();
			for (const held of waiting.filter(({ id }) => !cards.has(id))) {
				const card = questionCard(held, callServer);
				cards.set(held.id, card);
				list.append(card.element);
				notifyOfHeld(held);
			}
			refresh();
		}
		function refresh() {
			const waitingCount = [...cards.values()].filter((card) => !card.settledAt()).length;
			const title = waitingCount ? `${waitingCount} waiting for you` : "Nothing is waiting";
			if (heading.textContent !== title) fill(heading, title);
			notifyButton.hidden = !("Notification" in window) || Notification.permission !== "default";
			const haveMoved = removeOldCards();
			for (const card of cards.values()) {
				if (haveMoved) card.delayAnswers();
				card.refresh();
			}
			element.classList.toggle("empty", !cards.size);
		}
		function removeOldCards() {
			let hasRemoved = false;
			const isUnderPointer = matchMedia("(hover: hover)").matches && list.matches(":hover");
			for (const [id, card] of cards) {
				const settledAt = card.settledAt();
				if (settledAt && Date.now() - settledAt > LINGER_MS && !isUnderPointer) {
					card.element.remove();
					cards.delete(id);
					hasRemoved = true;
				}
			}
			return hasRemoved;
		}
		refresh();
		return {
			element,
			show
		};
	}
	function isHandOver(held) {
		return held.method === "HAND-OVER";
	}
	function notifyOfHeld(held) {
		if (!("Notification" in window) || Notification.permission !== "granted" || held.is_taken_over) return;
		const body = isHandOver(held) ? held.reason : `${held.method} ${held.url}`;
		const notification = new Notification("webwitness is waiting for you", {
			body: body.slice(0, MAX_NOTIFICATION_TEXT),
			tag: "held"
		});
		notification.onclick = () => window.focus();
	}
	function questionCard(held, callServer) {
		let settledAt = 0;
		let answerableAt = 0;
		let confirmation = "";
		let fate = "It no longer waits.";
		let failure = sessionStorage.getItem(held.id) ?? "";
		const buttons = answerChoices(held).map(({ label, answer, tone = "" }) => h("button", {
			className: `action ${tone}`,
			disabled: true,
			onclick: () => send(answer)
		}, label));
		const timeLeft = h("span", "tally");
		const remark = h("p", {
			className: "remark",
			ariaLive: "polite"
		});
		const heading = h("h3", "", icon("caution"), questionTitle(held), held.step && h("span", "tally", `step ${held.step}`), h("button", {
			className: "more",
			onclick: () => openHeldDetails(held, failure)
		}, "Details"), timeLeft);
		const element = h("div", {
			id: `held-${held.id}`,
			className: `card question ${held.production ? "bad" : "warn"}`
		}, heading, heldRequestLine({
			...held,
			url: withoutMiddle(held.url)
		}), isHandOver(held) && h("p", "task", held.is_taken_over ? "The agent waits until you hand it back." : held.reason), held.body && h("p", "code sent", held.body), h("div", "answers", buttons), remark);
		async function send(answer) {
			try {
				await callServer(`answer/${held.id}/${answer}`, {});
				confirmation = isHandOver(held) ? HAND_OVER_CONFIRMATIONS[answer] : CONFIRMATIONS[answer];
				settle();
			} catch (error) {
				failure = error instanceof Error ? error.message : String(error);
				sessionStorage.setItem(held.id, failure);
			}
			refresh();
		}
		async function settle() {
			if (settledAt) return;
			settledAt = Date.now();
			if (isHandOver(held)) return;
			fate = await callServer(`approved/${held.id}`).then((wasApproved) => wasApproved ? "Sent: another answer approved it." : "Not sent: it lapsed, or was denied elsewhere.", () => "It is not known whether it was sent. The report of the run says so.");
			refresh();
		}
		function delayAnswers() {
			answerableAt = Date.now() + ANSWER_DELAY_MS;
			setTimeout(refresh, 710);
		}
		function remarkText() {
			if (settledAt) return confirmation || fate;
			if (failure) return failure;
			if (isHandOver(held)) return "";
			return held.rules.length ? `${held.reason}. ${alwaysExplanation(held)}` : held.reason;
		}
		function timeLeftText() {
			return `${formatDuration(Math.max(1e3, held.expires - Date.now())).replace(/\.\d/, "")} left`;
		}
		function refresh() {
			for (const button of buttons) button.disabled = !!settledAt || Date.now() < answerableAt;
			const text = remarkText();
			if (remark.title !== text) {
				fill(remark, text);
				remark.title = text;
			}
			remark.classList.toggle("failure", text === failure);
			element.classList.toggle("settled", !!settledAt);
			fill(timeLeft, !settledAt && timeLeftText());
		}
		delayAnswers();
		refresh();
		return {
			element,
			settledAt: () => settledAt,
			settle,
			delayAnswers,
			refresh
		};
	}
	function answerChoices(held) {
		if (held.is_taken_over) return [{
			label: "Hand it back",
			answer: "once",
			tone: "write"
		}];
		if (isHandOver(held)) return [{
			label: "Done",
			answer: "once",
			tone: "write"
		}, {
			label: "Decline",
			answer: "deny"
		}];
		const choices = [{
			label: "Approve once",
			answer: "once",
			tone: "write"
		}, {
			label: "Approve for this run",
			answer: "run"
		}];
		if (held.rules.length) choices.push({
			label: "Always",
			answer: "always"
		});
		choices.push({
			label: "Deny",
			answer: "deny",
			tone: "refusal"
		});
		return choices;
	}
	function questionTitle(held) {
		if (held.is_taken_over) return "You have the agent's tab";
		if (isHandOver(held)) return "The agent needs you in its browser";
		return held.production ? "Let this reach production?" : "Let this through?";
	}
	function alwaysExplanation({ rules }) {
		return `Always adds ${rules.join(", ")} to the settings.`;
	}
	function heldRequestLine(held) {
		if (isHandOver(held)) return null;
		return h("p", "code", h("span", "method", held.method), held.url, held.operation && h("span", "operation", held.operation));
	}
	function withoutMiddle(url) {
		return url.length > MAX_ADDRESS ? `${url.slice(0, MAX_ADDRESS / 2)} … ${url.slice(-70)}` : url;
	}
	function openHeldDetails(held, failure) {
		openDialog("drawer", "Held request", heldRequestLine(held), h("p", "", held.reason), held.body && h("pre", "", held.body), held.rules.length > 0 && mutedText(alwaysExplanation(held)), failure && h("p", "failure", failure));
	}
	const MAX_POLL_FAILURES = 3;
	const runId = readModel();
	const liveReport = runSections();
	const questions = questionList(callServer);
	const runState = h("span", {
		className: "pill state live",
		role: "status"
	}, "Connecting");
	const banner = h("p", {
		className: "card banner",
		role: "alert",
		hidden: true
	});
	const stopButton = h("button", {
		className: "action bad",
		title: "Cut the agent off from the browser",
		onclick: stopRun
	}, "Stop");
	const takeOverButton = h("button", {
		className: "action",
		title: "Pause the agent, and use its tab",
		onclick: takeOver
	}, "Take over");
	let hasEnded = false;
	let handOver;
	mount(runId, liveReport.sections, runState, takeOverButton, stopButton, liveReport.searchButton);
	for (const section of liveReport.sections) section.classList.add("unfilled");
	questions.element.append(banner);
	document.querySelector("main")?.before(questions.element);
	assetSource.get = (key) => callServer(`assets/${key}`);
	pollTopic("run", showRun);
	pollTopic("held", showHeld);
	async function callServer(path, body) {
		const response = await fetch(path, {
			method: body ? "POST" : "GET",
			body: JSON.stringify(body),
			referrerPolicy: "same-origin"
		});
		if (!response.ok) throw new Error(await response.text());
		return response.json();
	}
	function postCommand(path) {
		return callServer(path, {});
	}
	async function pollTopic(topic, show) {
		let version = "none";
		let failures = 0;
		while (!hasEnded) try {
			const next = await callServer(`${topic}/${version}`);
			if (!next) return;
			await show(next.value);
			version = next.version;
			failures = 0;
		} catch {
			failures++;
			if (failures >= MAX_POLL_FAILURES && !hasEnded) {
				showServerGone();
				return;
			}
		}
	}
	async function showRun(run) {
		if (run.manifest.status !== "running") await finishWatching();
		showRunState(run.overview.headline, run.overview.tone);
		for (const section of liveReport.sections) section.classList.remove("unfilled");
		liveReport.update(run, { isLive: true });
	}
	async function finishWatching() {
		const [assets, reportPath] = await Promise.all([callServer("assets"), callServer("report").catch(() => null)]);
		assetSource.get = async (key) => assets[key] ?? { absent: "it is not in the run" };
		hasEnded = true;
		showHeld([]);
		showBanner("The run has ended, so this page cannot be loaded again. ", ...reportPath ? ["Its report is ", h("code", "remedy", reportPath)] : []);
	}
	function showHeld(held) {
		questions.show(held);
		showHandOver(held.find(isHandOver)?.id);
		handOver?.noteHeldRequests(held.some((request) => !isHandOver(request)));
		takeOverButton.hidden = !!handOver;
		const state = held.length ? `(${held.length}) Waiting for you` : runState.textContent;
		document.title = `${state}: ${runId}`;
	}
	function showHandOver(id) {
		if (id === handOver?.id) return;
		handOver?.close();
		handOver = void 0;
		if (!id) return;
		handOver = handedTab(id, callServer);
		document.querySelector("main")?.prepend(handOver.element);
		scrollTo(0, 0);
	}
	function showRunState(state, tone) {
		if (runState.textContent === state) return;
		fill(runState, state);
		runState.className = `pill state ${tone}`;
		stopButton.disabled = tone !== "live";
		takeOverButton.disabled = tone !== "live";
		if (!document.title.startsWith("(")) document.title = `${state}: ${runId}`;
	}
	function showServerGone() {
		showHeld([]);
		showRunState("Not watching", "bad");
		document.querySelector(".verdict")?.remove();
		showBanner("webwitness watch has ended, so this page no longer follows the run. To go on: ", h("code", "remedy", "webwitness watch --open"));
	}
	function takeOver() {
		postCommand("take-over").catch((error) => showBanner(`The agent was not paused: ${error.message}`));
	}
	function stopRun() {
		postCommand("stop").catch((error) => showBanner(`The run was not stopped: ${error.message}`));
	}
	function showBanner(...message) {
		fill(banner, message);
		banner.hidden = false;
	}
})();
})()
