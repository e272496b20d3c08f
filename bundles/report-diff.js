// This file is generated from src/present/page/diff.js by scripts/bundle. Do not edit it.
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
	const MIN_CROP = {
		width: 440,
		height: 140
	};
	const MAX_DRAWING = {
		width: 1400,
		height: 700
	};
	const DRAWING_SCALE = 2;
	async function croppedShot(key, element, boxes, viewport) {
		const image = await loadScreenshot(key);
		const screen = viewport ?? {
			width: image.naturalWidth,
			height: image.naturalHeight
		};
		const area = element ? keptWithin(around(element), screen) : {
			x: 0,
			y: 0,
			...screen
		};
		const scale = image.naturalWidth / screen.width;
		const canvas = h("canvas", {
			width: area.width * scale,
			height: area.height * scale
		});
		canvas.getContext("2d")?.drawImage(image, -area.x * scale, -area.y * scale);
		return outlined(canvas, area, boxes);
	}
	async function drawnPart(keys, element, boxes) {
		const page = await loadPage(keys);
		const wanted = around(element);
		const area = {
			...wanted,
			width: Math.min(wanted.width, MAX_DRAWING.width),
			height: Math.min(wanted.height, MAX_DRAWING.height)
		};
		const canvas = h("canvas", {
			width: area.width * DRAWING_SCALE,
			height: area.height * DRAWING_SCALE
		});
		const context = canvas.getContext("2d");
		if (!context || !page.drawn.length) throw new Error("There is no layout to draw it from.");
		context.fillStyle = "#fff";
		context.fillRect(0, 0, canvas.width, canvas.height);
		context.setTransform(DRAWING_SCALE, 0, 0, DRAWING_SCALE, -area.x * DRAWING_SCALE, -area.y * DRAWING_SCALE);
		for (const drawn of boxesAround(page, area, element)) paint(context, drawn);
		return outlined(canvas, area, boxes);
	}
	function around({ x, y, width, height }) {
		const size = {
			width: Math.max(width + 96, MIN_CROP.width),
			height: Math.max(height + 96, MIN_CROP.height)
		};
		return {
			x: Math.round(x + (width - size.width) / 2),
			y: Math.round(y + (height - size.height) / 2),
			...size
		};
	}
	function keptWithin(area, screen) {
		const width = Math.min(area.width, screen.width);
		const height = Math.min(area.height, screen.height);
		return {
			x: Math.max(0, Math.min(area.x, screen.width - width)),
			y: Math.max(0, Math.min(area.y, screen.height - height)),
			width,
			height
		};
	}
	function outlined(canvas, area, boxes) {
		const frame = h("div", "frame crop", canvas, boxes.filter((box) => overlap(box, area)).map((box) => ({
			...box,
			x: box.x - area.x,
			y: box.y - area.y
		})).map((box) => placed(h("div", "outline"), box, area)));
		frame.style.setProperty("--aspect", String(area.width / area.height));
		frame.style.setProperty("--width", `${area.width}px`);
		return frame;
	}
	function overlap(a, b) {
		return a.x <= b.x + b.width && b.x <= a.x + a.width && a.y <= b.y + b.height && b.y <= a.y + a.height;
	}
	function boxesAround(page, area, target) {
		const near = page.drawn.filter(({ box, style }) => overlap(box, area) && style.visibility === "visible" && style.opacity !== "0");
		const scrollerOf = (drawn) => {
			let ancestor = drawn.parent;
			while (ancestor && (!/auto|scroll/.test(ancestor.style.overflow) || overlap(ancestor.box, drawn.box))) ancestor = ancestor.parent;
			return ancestor;
		};
		const element = near.findLast(({ box }) => Math.abs(box.x - target.x) < 1 && Math.abs(box.y - target.y) < 1);
		const scroller = element && scrollerOf(element);
		return near.filter((drawn) => !scroller || scrollerOf(drawn) === scroller).sort((a, b) => a.paintOrder - b.paintOrder);
	}
	function paint(context, { box, style, isText, node }) {
		if (isText) {
			context.fillStyle = style.color;
			context.font = `${style["font-weight"] ?? 400} ${style["font-size"]} ${style["font-family"]}`;
			paintText(context, node.text, box, 1.25 * parseFloat(style["font-size"]));
			return;
		}
		const isPicture = [
			"img",
			"svg",
			"canvas",
			"video"
		].includes(node.tag);
		context.fillStyle = "transparent";
		context.fillStyle = isPicture ? "#8883" : style["background-color"];
		context.beginPath();
		context.roundRect(box.x, box.y, box.width, box.height, Math.max(0, parseFloat(style["border-radius"]) || 0));
		context.fill();
		const width = Number(style["border-width"]?.replace(/px$/, ""));
		if (width > 0) {
			context.lineWidth = width;
			context.strokeStyle = style["border-color"];
			context.stroke();
		}
	}
	function paintText(context, text, box, lineHeight) {
		const lines = [""];
		for (const word of text.split(" ")) {
			const longer = `${lines.at(-1)} ${word}`.trim();
			if (box.height > 1.5 * lineHeight && context.measureText(longer).width > box.width) lines.push(word);
			else lines[lines.length - 1] = longer;
		}
		context.textBaseline = "middle";
		for (const [index, line] of lines.entries()) context.fillText(line, box.x, box.y + (index + .5) * box.height / lines.length, box.width);
	}
	function acceptanceMarks(command, allIds) {
		const marked = new Set();
		const checkboxes = [];
		const tally = h("b", { role: "status" });
		const commandView = h("code", {
			className: "remedy",
			tabIndex: 0
		});
		const copy = copyButton("Copy the command", currentCommand);
		const element = h("div", "card accepting", tally, commandView, copy);
		function currentCommand() {
			return [command, ...allIds.filter((id) => marked.has(id)).map((id) => `--only ${id}`)].join(" ");
		}
		function refresh() {
			for (const { box, ids } of checkboxes) {
				box.checked = ids.every((id) => marked.has(id));
				box.indeterminate = !box.checked && ids.some((id) => marked.has(id));
			}
			fill(tally, marked.size ? `${marked.size} of ${counted(allIds.length, "change")} marked` : "Mark the changes that are meant");
			fill(commandView, marked.size ? currentCommand() : "");
			commandView.hidden = !marked.size;
			copy.hidden = !marked.size;
		}
		function toggle(ids) {
			const areMarked = ids.every((id) => marked.has(id));
			for (const id of ids) if (areMarked) marked.delete(id);
			else marked.add(id);
			refresh();
		}
		function checkbox(ids, ariaLabel) {
			const box = h("input", {
				type: "checkbox",
				ariaLabel,
				checked: ids.every((id) => marked.has(id)),
				onchange: () => toggle(ids)
			});
			checkboxes.push({
				box,
				ids
			});
			return box;
		}
		refresh();
		return {
			element,
			checkbox,
			toggle
		};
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
	function explainLeftOut(runId, title) {
		const command = `webwitness report ${shellWord$1(runId)} --test ${title === void 0 ? "TITLE" : shellWord$1(title)}`;
		const why = h("p", "", "To stay small, this report leaves out the steps of some tests. This command shows one in full:");
		openDialog("drawer", title ?? "Not in this report", why, h("pre", "remedy", command), copyButton("Copy the command", () => command));
	}
	function shellWord$1(text) {
		return /^[\w.:][\w.:-]*$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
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
	function testName({ project, file, title }) {
		return `${project ? `[${project}] ` : ""}${file ? `${file} › ` : ""}${title}`;
	}
	function lastAttempts({ tests }) {
		return [...new Map(tests.map((test) => [testName(test), test])).values()].sort((a, b) => Number(hasTestFailed(b)) - Number(hasTestFailed(a)) || testName(a).localeCompare(testName(b)));
	}
	function hasTestFailed({ outcome, ended }) {
		return outcome === "failed" || outcome === "interrupted" && ended !== null;
	}
	const CARDS_AT_FIRST = 20;
	const BADGES = {
		broken: {
			tone: "bad",
			words: "May be broken"
		},
		perceptible: {
			tone: "changed",
			words: "Changed"
		},
		imperceptible: {
			tone: "",
			words: "Not visible"
		},
		accepted: {
			tone: "good",
			words: "Accepted"
		},
		unstable: {
			tone: "warn",
			words: "Unstable"
		}
	};
	function cardsView(diff, { onchoice, openRequest }) {
		const acceptable = diff.cards.filter((card) => card.is_acceptable).flatMap(({ ids }) => ids);
		const marks = diff.accept && acceptable.length ? acceptanceMarks(diff.accept, acceptable) : void 0;
		const views = new Map();
		let chosen;
		const list = pagedList(diff.cards, CARDS_AT_FIRST, cardView);
		shortcuts.set("c", {
			help: "Next change",
			act: () => focusCard(1)
		});
		shortcuts.set("C", {
			help: "Previous change",
			act: () => focusCard(-1)
		});
		if (marks) shortcuts.set("a", {
			help: "Mark the change as meant",
			act: markFocused
		});
		function focusedCard() {
			return [...views].find(([, { element }]) => element.contains(document.activeElement))?.[0];
		}
		function focusCard(by) {
			const current = focusedCard();
			const view = views.get(diff.cards[current ? diff.cards.indexOf(current) + by : 0]);
			view?.button.focus({ preventScroll: true });
			view?.element.scrollIntoView({ block: "center" });
		}
		function markFocused() {
			const card = focusedCard();
			if (card?.is_acceptable) marks?.toggle(card.ids);
		}
		function choose(card) {
			chosen = card === chosen ? void 0 : card;
			for (const [other, { button, places }] of views) {
				button.ariaExpanded = String(other === chosen);
				fill(places, other === chosen && placesView(diff, other));
			}
			onchoice(chosen);
		}
		function cardView(card) {
			const { tone, words } = BADGES[card.judgement === "new" ? card.impact : card.judgement];
			const isMarkable = !!marks && card.is_acceptable;
			const button = h("button", {
				className: "sentence",
				ariaExpanded: "false",
				onclick: () => choose(card)
			}, card.sentence);
			const mark = isMarkable && h("label", "meant", marks.checkbox(card.ids, `Meant: ${card.sentence}`), "Meant");
			const places = h("div", "places");
			const requestButton = h("button", {
				className: "more",
				onclick: () => openRequest(card)
			}, "Show the request");
			const element = h("article", `card change-card ${tone}`, h("header", "", h("h2", "", h("span", "pill", words), button), mark), !card.request && picturesView(diff, card.places[0]), (card.request || card.rows.length > 1) && valuesView(card, isMarkable ? marks : void 0), card.request && requestButton, factsView(diff, card), places);
			views.set(card, {
				element,
				button,
				places
			});
			return element;
		}
		return h("div", "cards", list, marks?.element);
	}
	function factsView(diff, { cause, tests, places, spans, ids, request }) {
		const names = tests.slice(0, 3).map((test) => diff.tests[test].title);
		const more = tests.length > names.length && `; and ${tests.length - names.length} more`;
		const error = spans.some(({ role }) => role === "bad_heading") && failureOf(diff, tests[0]);
		return h("dl", "facts", [
			["Error", error && h("code", "error", error)],
			["Cause", cause && [h("code", "", cause.source), cause.code && h("code", "line", cause.code)]],
			[counted(tests.length, "test"), tests.length > 0 && [names.join("; "), more]],
			["Detail", !request && ids.length === 1 && !error && h("code", "", spans.map(spanView))],
			["Id", [h("code", "remedy", ids.join(" ")), stepLink(diff, places[0])]]
		].flatMap(([name, value]) => value ? [h("dt", "", name), h("dd", "", value)] : []));
	}
	function failureOf(diff, test) {
		const cause = diff.runs.at(-1)?.overview.causes.find((cause) => diff.tests[test] && cause.test === testName(diff.tests[test]));
		return cause && [cause.headline, cause.place].filter(Boolean).join(", at ");
	}
	function picturesView(diff, { pair, boxes, is_of_earlier, off_screen }) {
		if (pair === null) return null;
		const { a, b } = diff.steps[pair];
		return h("div", "pair", ["Before", "After"].map((label, side) => {
			const page = off_screen ? diff.pages[pair]?.[side] : void 0;
			const key = diff.shots[pair][side];
			const outlines = !off_screen || page ? boxes.filter(() => is_of_earlier === (side === 0)) : [];
			if (page) return figureView(`${label}: drawn from the layout, since it is ${off_screen}`, drawnPart(page, boxes[0], outlines));
			if (!key) return figureView(label, Promise.reject(new Error("This run has no picture of that step.")));
			return figureView(off_screen ? `${label}: it is ${off_screen}` : label, croppedShot(key, off_screen ? void 0 : boxes[0], outlines, [a, b][side]?.viewport));
		}));
	}
	function figureView(caption, picture) {
		return h("figure", "", h("figcaption", "", caption), asyncContent(picture));
	}
	function placesView(diff, card) {
		const shown = card.places.filter(({ pair }) => pair !== null);
		const rest = card.places.length - shown.length;
		const placeView = (place) => h("div", "place-of-change", h("h3", "", place.test !== null && testName(diff.tests[place.test]), stepLink(diff, place)), place !== card.places[0] && !card.request && picturesView(diff, place));
		return [pagedList(shown, 4, placeView), rest > 0 && mutedText(`And ${counted(rest, "place")} whose steps are not in this report.`)];
	}
	function stepLink(diff, { pair }) {
		if (pair === null) return null;
		const { a, b } = diff.steps[pair];
		const name = b?.step ?? `A${a?.step}`;
		return h("a", {
			className: "step-link",
			href: `#step-${name}`
		}, `Step ${shownNumber(name)}: ${(b ?? a)?.label}`);
	}
	function valuesView({ request, rows }, marks) {
		const rowViews = rows.map(({ id, field, values: [before, after] }) => h("tr", "", h("th", { scope: "row" }, rows.length > 1 && marks?.checkbox([id], `Meant: ${field}`), field), h("td", "", before === null ? "none" : h("del", "", before || "\"\"")), h("td", "", after === null ? "none" : h("ins", "", after || "\"\""))));
		const headings = [
			"Field",
			"Before",
			"After"
		].map((heading) => h("th", { scope: "col" }, heading));
		return h("table", "values", request && h("caption", "", h("span", "method", request[0]), address(request[1])), h("thead", "", h("tr", "", headings)), h("tbody", "", rowViews));
	}
	function spanView({ role, text }) {
		if (role === "old") return h("del", "", text);
		if (role === "new") return h("ins", "", text);
		return text;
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
	function layoutChangeView(change) {
		return h("div", "change", h("p", {
			className: "path",
			title: change.path
		}, subjectOf(change)), h("p", "pieces", describeLayoutChange(change)));
	}
	function subjectOf({ path, words }) {
		return words ? `${path} “${words}”` : path;
	}
	function describeLayoutChange({ what, source, others, moved, off_screen }) {
		const clauses = [source ? `${what} (${source})` : what];
		if (others) clauses.push(`and ${others} more like it`);
		if (moved) clauses.push(`${counted(moved, "element")} moved with it`);
		if (off_screen) clauses.push(off_screen);
		return clauses.join("; ");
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
	function differenceGroups(diff) {
		const writes = listing(diff.new_writes, ({ decision, request, test }) => noteView(request, test ? `${decision} in ${test}` : decision));
		const remedies = listing(diff.differences.flatMap(({ ignore }) => ignore ?? []), ({ setting, value }) => noteView(`Add ${JSON.stringify(value)} to ${setting}`));
		return [
			{
				tone: "write",
				symbol: "write",
				title: "New writes and blocks",
				none: "No new writes or blocks",
				...writes
			},
			{
				tone: "warn",
				symbol: "caution",
				title: "To quiet the unstable",
				...remedies
			},
			{
				tone: "changed",
				symbol: "play",
				title: "New tests",
				...testsInState(diff, "added")
			},
			{
				tone: "changed",
				symbol: "play",
				title: "Removed or skipped",
				...testsInState(diff, "removed")
			},
			{
				tone: "warn",
				symbol: "caution",
				title: "Unchecked",
				...testsInState(diff, "unchecked")
			},
			{
				tone: "",
				symbol: "play",
				title: "In other shards",
				...testsInState(diff, "elsewhere")
			}
		];
	}
	function noteView(text, why) {
		return findingView(text, why, {}, () => openDialog("drawer", "Note", h("pre", "", text)));
	}
	function testsInState(diff, state) {
		return listing(diff.tests.filter((test) => test.state === state && !(test.is_hook && state === "elsewhere")), (test) => noteView(testName(test)));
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
	function patchView({ path, summary, patch }) {
		const lines = patch?.trimEnd().split("\n").map(lineView);
		return h("div", "patch", h("p", "", h("code", "", path), summary && h("span", "quiet", summary)), lines && scrollable(lines));
	}
	function lineView(line) {
		if (line.startsWith("+")) return h("ins", "", line);
		if (line.startsWith("-")) return h("del", "", line);
		return h("span", line.startsWith("@@") ? "quiet" : "", line);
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
	function proofSection({ tone, headline, runs, claims, files, unverified }) {
		const [verdict, ...rest] = headline.split(": ");
		const context = h("p", "context", h("span", "", `From ${runs[0]} to ${runs[1]}`));
		const unverifiedList = listing(unverified, ({ ours, quoted }) => h("p", "finding", h("span", "", ours, ...quoted.map((text) => h("code", "quoted", text)))));
		return h("section", { id: "proof" }, verdictView({
			tone,
			headline: verdict,
			detail: rest.join(": ")
		}, context, []), pagedList(claims, 3, claimView), groupsView([{
			tone: "changed",
			symbol: "changed",
			title: "Patch",
			...listing(files, patchView)
		}, {
			tone: "warn",
			symbol: "caution",
			title: "Not verified",
			none: "Every changed line ran",
			...unverifiedList
		}]));
	}
	function claimView({ claim, course, test, attempts }) {
		const heading = h("h2", "", h("span", `pill ${attempts[1]?.held ? "good" : "bad"}`, course), claim);
		const pair = h("div", "pair", attemptView("Before", attempts[0]), attemptView("Now", attempts[1]));
		return h("article", "card claim", heading, h("p", "why", `Tested as: ${test}`), pair);
	}
	function attemptView(when, attempt) {
		if (!attempt) return h("figure", "", h("figcaption", "", when), mutedText("Not checked"));
		const tone = attempt.held ? "good" : "bad";
		return h("figure", "", h("figcaption", tone, icon(tone), `${when}: ${attempt.found}`), attempt.shot && asyncContent(enlargeable(attempt.shot, `The page ${when.toLowerCase()}`)));
	}
	async function enlargeable(key, alt) {
		const image = Object.assign(await loadScreenshot(key), { alt });
		return h("button", {
			className: "enlarge",
			title: "Enlarge",
			onclick: () => openDialog("zoom", alt, image.cloneNode())
		}, image);
	}
	const MAX_OUTLINED = 40;
	const OUTLINE_INSET = 6;
	const MAX_ERROR_LINE = 500;
	const VERDICTS = {
		same: {
			tone: "good",
			headline: "Same"
		},
		different: {
			tone: "changed",
			headline: "Changed"
		},
		inconclusive: {
			tone: "warn",
			headline: "Inconclusive"
		},
		accepted: {
			tone: "good",
			headline: "Accepted"
		},
		unstable: {
			tone: "warn",
			headline: "Unstable"
		}
	};
	const diff = readModel();
	const isOneStep = diff.runs.length === 1 && diff.steps.length === 1;
	const sideNames = isOneStep ? ["Before", "After"] : [`A · ${diff.a.id}`, `B · ${diff.b.id}`];
	const requestsByStep = Map.groupBy(diff.requests, stepNameOf);
	const errorsByStep = Map.groupBy(diff.console_errors, errorStep);
	numberWithinTests(diff.steps.map((pair) => ({
		name: stepNameOf(pair),
		test: pair.test
	})));
	const film = filmSection(() => explainLeftOut(diff.b.id));
	const logs = logSections();
	const chosenRun = h("div");
	const runChoice = switcher(diff.runs.length > 1 ? sideNames : [diff.b.id], (index) => {
		fill(chosenRun, runOverview(diff.runs[index]));
		logs.update(diff.runs[index]);
	});
	mount(`${diff.a.id} → ${diff.b.id}`, [
		...diff.proof ? [proofSection(diff.proof)] : [],
		h("section", { id: "summary" }, diffVerdict(), diff.cards.length > 0 && cardsView(diff, {
			onchoice: showFrames,
			openRequest: openRequestOfCard
		}), groupsView([
			...differenceGroups(diff),
			...remarkGroups(),
			codeGroup()
		])),
		film.element,
		h("section", { id: "runs" }, h("header", "", h("h2", "", "Each run"), runChoice.element), chosenRun),
		...logs.sections
	]);
	if (diff.runs.length > 1) nameStepsAsFirstRun(diff.runs[0]);
	diff.runs.forEach(joinJournal);
	runChoice.choose(diff.runs.length - 1);
	showFrames();
	function showFrames(chosen) {
		film.update(diff.steps.map((pair, index) => pairFrame(pair, index, chosen)));
	}
	function openRequestOfCard({ request, places }) {
		const alike = diff.requests.filter(({ method, url, test }) => method === request?.[0] && url === request[1] && (test ?? null) === places[0].test);
		const step = places[0].pair === null ? null : stepNameOf(diff.steps[places[0].pair]);
		const change = alike.find((change) => stepNameOf(change) === step) ?? alike[0];
		if (change) openChangedRequest(change);
		else explainLeftOut(diff.b.id);
	}
	function nameStepsAsFirstRun({ requests, journal, messages, output, overview }) {
		const { flaky, failed_checks, blocked, permitted, simulated, failed_requests, console_errors, gaps, causes } = overview;
		const items = [
			requests,
			journal,
			messages,
			output,
			[
				flaky,
				failed_checks,
				blocked,
				permitted,
				simulated,
				failed_requests,
				console_errors,
				gaps,
				causes
			].flat()
		].flat();
		for (const item of items) if (item.step) item.step = `A${item.step}`;
	}
	function testOf({ test }) {
		return test === void 0 ? void 0 : diff.tests[test];
	}
	function stepNameOf({ a, b }) {
		if (b) return b.step;
		return a?.step ? `A${a.step}` : null;
	}
	function errorStep({ state, step }) {
		return state === "removed" && step ? `A${step}` : step;
	}
	function diffVerdict() {
		const noise = Object.entries(diff.normalised).map(([kind, count]) => counted(count, kind)).join(", ");
		const context = h("p", "context", !isOneStep && sideNames.map((name) => h("code", "", name)), diff.baseline && h("span", "", `The baseline is ${diff.baseline}`), diff.code_summary && h("span", "code-summary", `Code: ${diff.code_summary}`), noise && h("span", "", `Passed over as noise: ${noise}`));
		const differing = diff.steps.filter(({ state }) => state !== "same").length;
		const run = diff.runs[diff.runs.length - 1];
		const stepFigures = [["steps differ", `${differing} of ${diff.steps.length}`]];
		return verdictView({
			...VERDICTS[diff.verdict],
			detail: diff.headline
		}, context, run.tests.length ? suiteFigures(run) : stepFigures);
	}
	function remarkGroups() {
		const remarks = {
			"Not compared": diff.gaps,
			Warnings: diff.warnings,
			Notes: diff.notes,
			"No longer needed": diff.stale
		};
		return Object.entries(remarks).map(([title, texts]) => {
			return {
				tone: "warn",
				symbol: "caution",
				title,
				...listing(texts.map((text) => ({ text })), ({ text }) => noteView(text))
			};
		});
	}
	function codeGroup() {
		return {
			tone: "",
			symbol: "changed",
			title: "Code",
			...listing(diff.proof ? [] : diff.code_files, patchView)
		};
	}
	function pixelText({ pixels }) {
		if (!pixels) return null;
		const words = `${counted(pixels.changed, "pixel")} in ${counted(pixels.regions.length, "region")}`;
		return pixels.elements.length ? `${words}, in ${pixels.elements.join(", ")}` : words;
	}
	function outcomeText({ decision, status, remark }) {
		const outcome = decision === "allowed" ? `${status ?? "no reply"}` : `${decision} ${status ?? ""}`.trim();
		return remark ? `${outcome}, ${remark}` : outcome;
	}
	function changedParts({ request_body, headers, response_body }) {
		return [
			{
				name: "Request body",
				body: request_body
			},
			{
				name: "Headers",
				body: headers
			},
			{
				name: "Response body",
				body: response_body
			}
		].filter(({ body }) => body.changes.length);
	}
	function requestText(change) {
		const { state, a, b } = change;
		const [first, second] = [a, b].filter((side) => side !== null).map(outcomeText);
		const clauses = [];
		if (!a || !b) clauses.push(`${state}: ${first}`);
		else if (first !== second) clauses.push(`${first} → ${second}`);
		for (const { name, body } of changedParts(change)) clauses.push(`${name.toLowerCase()}: ${counted(body.changes.length + body.omitted, "change")}`);
		return clauses.join(", ") || state;
	}
	function requestFinding(change) {
		const { method, url, operation, count } = change;
		const firstChange = changedParts(change)[0]?.body.changes[0];
		const sample = firstChange && h("code", "sample", `${firstChange.path} `, valueDiffView(firstChange));
		return findingView([
			h("span", "method", method),
			address(url),
			operation && h("span", "operation", operation)
		], [requestText(change), sample], {
			count,
			step: stepNameOf(change)
		}, () => openChangedRequest(change));
	}
	function openChangedRequest(change) {
		const { method, url } = change;
		const parts = changedParts(change);
		const run = diff.runs.at(change.b ? -1 : 0);
		const began = diff.request_times[diff.requests.indexOf(change)];
		const rows = run?.requests.filter((row) => row.t === began && row.method === method) ?? [];
		const row = rows.find((row) => row.url === url) ?? rows[0];
		if (run && row && !parts.length) return openRequest(run, row);
		const title = h("span", "", h("span", "method", method), requestText(change));
		const cards = parts.map(({ name, body }) => h("div", "card", pane(name, null, changesView(body))));
		openDialog("drawer", title, h("p", "code url", url), cards);
	}
	function errorFinding(error) {
		return findingView(h(error.state === "added" ? "span" : "del", "", error.text.slice(0, MAX_ERROR_LINE).split("\n")[0]), null, { step: errorStep(error) }, () => openDialog("drawer", `Console error, ${error.state}`, h("pre", "", error.text)));
	}
	function outlinesOf({ b, dom, layout, pixels }, chosenBoxes) {
		const span = b?.viewport;
		const boxes = chosenBoxes ?? [...layout.changes, ...dom.changes].flatMap(({ box }) => box ?? []);
		if (chosenBoxes && (!span || !boxes.length)) return { outlines: boxes };
		if (!span || !boxes.length) return { outlines: pixels && !pixels.excused ? pixels.regions : [] };
		const clampToScreen = (edge, room) => Math.min(Math.max(edge, OUTLINE_INSET), room - OUTLINE_INSET);
		return {
			outlines: [...new Map(boxes.map((box) => [JSON.stringify(box), box])).values()].slice(0, MAX_OUTLINED).map((box) => {
				const x = clampToScreen(box.x, span.width);
				const y = clampToScreen(box.y, span.height);
				const right = clampToScreen(box.x + box.width, span.width);
				const bottom = clampToScreen(box.y + box.height, span.height);
				return {
					x,
					y,
					width: right - x,
					height: bottom - y
				};
			}),
			span
		};
	}
	function pairFrame(pair, index, chosen) {
		const { state, a, b, details, dom, layout, persisting, pixels } = pair;
		const number = stepNameOf(pair) ?? 0;
		const alias = a ? `A${a.step}` : void 0;
		const names = [...new Set([number, alias ?? number])];
		const requests = names.flatMap((name) => requestsByStep.get(name) ?? []);
		const errors = names.flatMap((name) => errorsByStep.get(name) ?? []);
		const { outlines, span } = outlinesOf(pair, chosen?.places.flatMap((place) => place.pair === index ? place.boxes : []));
		const test = testOf(pair);
		return {
			test: test && {
				title: test.title,
				name: testName(test)
			},
			number,
			alias,
			version: chosen?.ids[0],
			label: (b ?? a)?.label ?? "",
			url: (b ?? a)?.url ?? "",
			marks: [
				state !== "same" && {
					tone: "changed",
					symbol: "changed",
					title: `This step was ${state}`
				},
				requests.length > 0 && {
					tone: "changed",
					symbol: "failed",
					title: "Its requests changed"
				},
				errors.some((error) => error.state === "added") && {
					tone: "bad",
					symbol: "error",
					title: "A new console error"
				}
			].filter((mark) => !!mark),
			sides: [a, b].map((side, which) => ({
				label: which === 0 && test?.a ? `A · ${test.a.run}` : sideNames[which],
				key: diff.shots[index][which],
				absent: side ? "Not captured" : "This run has no such step",
				outlines,
				span
			})),
			notes: () => [
				!test && a && b && a.step !== b.step && h("p", "note", `Paired with step ${a.step} of A`),
				...[a, b].map((side, which) => side?.unsettled && h("p", "note warn", `${"AB"[which]} was captured while it waited for ${side.unsettled}`)),
				[...layout.changes, ...dom.changes].some((change) => change.off_screen) && h("p", "note", "A bar at the edge points to a change that is off screen"),
				pixels?.excused && h("p", "note", `${pixelText(pair)} differ only where noise was passed over`)
			],
			panes: () => [pane("Page changes", details.length + dom.changes.length + dom.omitted + layout.changes.length + layout.omitted, details.map(changeView), layout.changes.length > 0 && pagedList(layout.changes, 5, layoutChangeView), dom.changes.length ? changesView(dom) : mutedText(a && b ? "Nothing new in the DOM." : `This step was ${state}.`), persisting && mutedText(`Still showing: ${counted(persisting, "change")} from earlier steps.`)), h("div", "", pane("Requests that changed", requests.length, requests.length ? pagedList(requests, 5, requestFinding) : mutedText("None.")), pane("Console errors that changed", errors.length, errors.length ? pagedList(errors, 5, errorFinding) : mutedText("None.")))]
		};
	}
})();
})()
