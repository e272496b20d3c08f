// This file is generated from src/record/observer.js by scripts/bundle. Do not edit it.
(() => {
"use strict";
var library = (function(exports) {
	Object.defineProperty(exports, Symbol.toStringTag, { value: "Module" });
	function aims(locating) {
		const MODIFIERS = [
			"Control",
			"Alt",
			"Meta",
			"Shift"
		];
		const DRAG_PIXELS = 4;
		const CENTRE_PIXELS = 1.5;
		const MAX_PASTED_LENGTH = 65536;
		let lastLocated;
		let lastPress;
		let typedIn;
		function aimOf(event, path) {
			if (event.type === "pointerup" || event.type === "drop") return dropOf(event, path);
			if (event instanceof PointerEvent && event.type === "pointerover" && event.buttons) return {};
			if (event instanceof ClipboardEvent) return { pasted: pastedBy(event) };
			const isKey = event.type === "keydown" || event.type === "beforeinput";
			const element = locating().subjectOf(path);
			if (event.type === "pointerdown" && event instanceof PointerEvent) lastPress = {
				element,
				x: event.clientX,
				y: event.clientY
			};
			typedIn = isKey || event.type === "input" ? element : void 0;
			return {
				draft: locate(element, event),
				selection: isKey ? selectionIn(element) : void 0,
				modifiers: event instanceof MouseEvent ? MODIFIERS.filter((key) => event.getModifierState(key)) : [],
				isTouch: event instanceof PointerEvent && event.pointerType === "touch"
			};
		}
		function locate(element, event) {
			if (lastLocated?.element !== element) lastLocated = {
				element,
				draft: locating().draftOf(element)
			};
			const at = pointerOffsetIn(element.getBoundingClientRect(), event);
			const isFocused = element.getRootNode().activeElement === element;
			return {
				...lastLocated.draft,
				at,
				scrolls: locating().scrollsOf(element),
				is_focused: isFocused
			};
		}
		function pageChanged() {
			if (lastLocated?.element !== typedIn) lastLocated = void 0;
		}
		function pointerOffsetIn(box, event) {
			if (!(event instanceof MouseEvent && event.isTrusted)) return void 0;
			const x = event.clientX - box.x;
			const y = event.clientY - box.y;
			if (Math.hypot(x - box.width / 2, y - box.height / 2) < CENTRE_PIXELS) return void 0;
			return [x, y].map((length) => Math.round(length * 100) / 100);
		}
		function selectionIn(field) {
			const text = field.isContentEditable ? field.innerText.trim() : field.value;
			if (typeof text !== "string") return "unknown";
			if (typeof field.selectionStart !== "number") {
				if (!text || getSelection()?.toString().trim() === text) return "all";
				const places = field.isContentEditable && locating().selectedPlaces(field);
				return places ? { places } : "unknown";
			}
			if (field.selectionEnd - field.selectionStart === text.length) return "all";
			return { range: [field.selectionStart, field.selectionEnd] };
		}
		function pastedBy({ clipboardData }) {
			const [text, html] = ["text/plain", "text/html"].map((type) => clipboardData?.getData(type) ?? "");
			return !!clipboardData?.files.length || text.length + html.length > MAX_PASTED_LENGTH ? { is_incomplete: true } : {
				text,
				html
			};
		}
		function dropOf(event, path) {
			const element = locating().subjectOf(path);
			if (!lastPress) return {};
			const distance = Math.hypot(event.clientX - lastPress.x, event.clientY - lastPress.y);
			if (!(event.type === "drop" || distance > DRAG_PIXELS) || lastPress.element.contains(element) || element.matches("html, body")) return {};
			return { draft: locate(element, event) };
		}
		return {
			of: aimOf,
			locate,
			pageChanged
		};
	}
	const MAX_FONT_ELEMENTS = 3e3;
	const MAX_DRAWINGS = 50;
	const DRAWING_SAMPLE_SIDE = 256;
	const FONT_SPECIMEN = "Sphinx of black quartz, judge my vow 1470";
	const PLATFORM_FONTS = [
		"Liberation",
		"DejaVu",
		"Noto"
	].flatMap((maker) => [
		`${maker} Sans`,
		`${maker} Serif`,
		`${maker} Mono`,
		`${maker} Sans Mono`
	]);
	function appearance() {
		const drawnFontOf = fontResolver();
		return (elements) => ({
			fonts: fontsUsedBy(elements, drawnFontOf),
			drawings: drawingsAmong(elements)
		});
	}
	function fontsUsedBy(elements, drawnFontOf) {
		const webFonts = new Map();
		for (const { family, status } of document.fonts) {
			const name = unquotedFamily(family).toLowerCase();
			webFonts.set(name, webFonts.get(name) || status === "loaded");
		}
		const visible = elements.filter((element) => element.lastChild instanceof Text && !element.childElementCount).slice(0, MAX_FONT_ELEMENTS).filter((element) => element.checkVisibility());
		const familyLists = new Set(visible.map((element) => getComputedStyle(element).fontFamily));
		return Object.fromEntries([...familyLists].map((families) => [families, drawnFontOf(families, webFonts)]));
	}
	function fontResolver() {
		const widths = new Map();
		let context;
		function widthIn(families) {
			context ??= new OffscreenCanvas(1, 1).getContext("2d");
			if (context && !widths.has(families)) {
				context.font = `64px ${families}`;
				widths.set(families, context.measureText(FONT_SPECIMEN).width);
			}
			return widths.get(families);
		}
		function isInstalled(family) {
			return widthIn(`${family}, monospace`) === widthIn(`${family}, serif`);
		}
		function drawnFontOf(families, webFonts) {
			const family = families.split(", ").find((name) => webFonts.get(unquotedFamily(name).toLowerCase()) ?? isInstalled(name)) ?? "serif";
			if (webFonts.has(unquotedFamily(family).toLowerCase())) return unquotedFamily(family);
			for (const name of PLATFORM_FONTS) {
				if (webFonts.has(name.toLowerCase())) continue;
				if (widthIn(`"${name}", monospace`) === widthIn(`${family}, monospace`) && isInstalled(`"${name}"`)) return name;
			}
			return unquotedFamily(family);
		}
		return drawnFontOf;
	}
	function unquotedFamily(family) {
		return family.replace(/^"|"$/g, "");
	}
	function drawingsAmong(elements) {
		return elements.filter((element) => element instanceof HTMLCanvasElement || element instanceof HTMLImageElement).filter((picture) => picture instanceof HTMLCanvasElement || picture.currentSrc.startsWith("blob:")).filter((drawing) => drawing.checkVisibility()).slice(0, MAX_DRAWINGS).map((drawing) => {
			const { x, y } = drawing.getBoundingClientRect();
			return {
				x: x + scrollX,
				y: y + scrollY,
				hash: pixelHashOf(drawing)
			};
		});
	}
	function pixelHashOf(picture) {
		const FNV_PRIME = 16777619;
		try {
			const width = Math.min(picture.width, DRAWING_SAMPLE_SIDE);
			const height = Math.min(picture.height, DRAWING_SAMPLE_SIDE);
			const sample = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
			if (!sample) return "";
			sample.imageSmoothingQuality = "medium";
			sample.drawImage(picture, 0, 0, width, height);
			return (new Int32Array(sample.getImageData(0, 0, width, height).data.buffer).reduce((hash, pixel) => Math.imul(hash ^ hash >>> 15 ^ pixel, FNV_PRIME), 1) >>> 0).toString(16);
		} catch {
			return "";
		}
	}
	const MIN_CODE_BOXES = 3;
	const MAX_CODE_BOXES = 12;
	const MAX_CODE_BOX_LENGTH = 6;
	const MAX_CODE_BOX_WIDTH = 80;
	const MAX_CODE_BOX_ANCESTORS = 5;
	const MAX_INPUTS_AROUND_CODE = 48;
	function boxesAround(field) {
		if (!(field instanceof HTMLInputElement) || !isCodeBox(field)) return void 0;
		let group;
		let container = field.parentElement;
		for (let level = 0; container && level < MAX_CODE_BOX_ANCESTORS; level++) {
			const inputs = container.getElementsByTagName("input");
			if (inputs[MAX_INPUTS_AROUND_CODE]) break;
			const fields = [...inputs].filter((input) => input.type !== "hidden");
			const boxes = adjoiningCodeBoxes(field, fields);
			const isLongestRow = !group || boxes.length > group.boxes.length;
			if (boxes.length >= MIN_CODE_BOXES && isLongestRow) group = {
				boxes,
				container
			};
			if (boxes.length < fields.length) break;
			container = container.parentElement;
		}
		return group && group.boxes.length <= MAX_CODE_BOXES ? group : void 0;
	}
	function adjoiningCodeBoxes(field, fields) {
		let start = fields.indexOf(field);
		let end = start + 1;
		while (start > 0 && isCodeBoxLike(fields[start - 1], field)) start--;
		while (end < fields.length && isCodeBoxLike(fields[end], field)) end++;
		return fields.slice(start, end);
	}
	function isCodeBoxLike(input, field) {
		if (!isCodeBox(input)) return false;
		return input.maxLength === field.maxLength || Math.min(input.maxLength, field.maxLength) === 1;
	}
	function isCodeBox(input) {
		if (!/^(text|tel|number|password)$/.test(input.type)) return false;
		if (input.maxLength > 0) return input.maxLength <= MAX_CODE_BOX_LENGTH;
		return input.value.length <= 1 && input.offsetWidth <= MAX_CODE_BOX_WIDTH;
	}
	function collapseSpaces(text) {
		return (text ?? "").slice(0, 4e3).replace(/\s+/g, " ").trim();
	}
	function isEditableField(element) {
		return element.isContentEditable || element.matches("input, textarea, select");
	}
	function flashes(onFlash, currentOutline) {
		const MIN_SHOWN_MS = 200;
		const EXAMINE_DELAY_MS = 50;
		const MAX_WATCHED_ELEMENTS = 100;
		const MAX_REPORTED_FLASHES = 200;
		const MAX_CHARACTERS = 300;
		const showing = new Map();
		const changedNodes = new Set();
		let timer = 0;
		let flashCount = 0;
		function notice(records) {
			if (document.readyState === "loading") return;
			for (const record of records) {
				if (changedNodes.size >= MAX_WATCHED_ELEMENTS) break;
				for (const node of nodesChangedBy(record)) changedNodes.add(node);
			}
			if (!timer) timer = setTimeout(examine, EXAMINE_DELAY_MS);
		}
		function forget() {
			showing.clear();
		}
		function newestTextAt() {
			const times = [...showing.values()].map(({ since }) => since);
			return Math.max(0, ...times);
		}
		function nodesChangedBy({ type, target, addedNodes, attributeName }) {
			if (type === "characterData") return [target.parentNode];
			if (type === "childList") return [...addedNodes].map((node) => node instanceof Text ? target : node);
			const isMessage = target instanceof Element && target.matches("[role=alert], [role=status], [aria-live], [class*=toast]");
			return attributeName === "hidden" || isMessage ? [target] : [];
		}
		function examine() {
			const now = performance.now();
			reportGoneTexts(now);
			watchNewTexts(now);
			timer = 0;
		}
		function reportGoneTexts(now) {
			for (const [element, { text, since, outline }] of showing) {
				if (visibleTextOf(element).replace(/\d+/g, "") === text.replace(/\d+/g, "")) continue;
				showing.delete(element);
				const shownMs = now - since;
				if (shownMs < MIN_SHOWN_MS || flashCount >= MAX_REPORTED_FLASHES) continue;
				flashCount++;
				onFlash(text, Math.round(shownMs), element, outline);
			}
		}
		function watchNewTexts(now) {
			for (const element of changedNodes) {
				if (!(element instanceof Element) || showing.has(element) || showing.size >= MAX_WATCHED_ELEMENTS) continue;
				if ((element.textContent ?? "").length > MAX_CHARACTERS) continue;
				const text = visibleTextOf(element);
				if (text) showing.set(element, {
					text,
					since: now,
					outline: currentOutline()
				});
			}
			changedNodes.clear();
		}
		function visibleTextOf(element) {
			if (!element.isConnected || !element.checkVisibility({ visibilityProperty: true })) return "";
			return (element.textContent ?? "").replace(/\s+/g, " ").trim();
		}
		return {
			notice,
			forget,
			newestTextAt
		};
	}
	function focusAndSelection(isSecret) {
		if (window !== top && !document.hasFocus()) return {};
		let active = document.activeElement;
		while (active?.shadowRoot?.activeElement) active = active.shadowRoot.activeElement;
		const isOwn = active && !active.matches("html, body:read-only, iframe, frame");
		const selected = selectionInField(active) ?? selectionInDocument();
		return {
			focused: active && isOwn ? placeOf(active) : void 0,
			selected: selected && !isSecret(selected.element) ? {
				element: placeOf(selected.element),
				range: selected.range
			} : void 0
		};
	}
	function selectionInField(element) {
		if (!(element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)) return void 0;
		const { selectionStart: start, selectionEnd: end, value } = element;
		if (start === null || end === null || start === end) return void 0;
		return {
			element,
			range: end - start === value.length ? void 0 : [start, end]
		};
	}
	function selectionInDocument() {
		const selection = getSelection();
		if (!selection?.rangeCount || selection.isCollapsed) return void 0;
		const selected = selection.getRangeAt(0);
		const container = selected.commonAncestorContainer;
		const element = container instanceof Element ? container : container.parentElement;
		const text = selected.toString();
		if (!element || !text) return void 0;
		if (text.trim() === element.textContent?.trim()) return {
			element,
			range: void 0
		};
		const before = new Range();
		before.setStart(element, 0);
		before.setEnd(selected.startContainer, selected.startOffset);
		const start = shownLength(before.toString().trimStart());
		return {
			element,
			range: [start, start + shownLength(text)]
		};
	}
	function shownLength(text) {
		return text.replace(/\s+/g, " ").length;
	}
	function placeOf(element) {
		const { x, y, width, height } = element.getBoundingClientRect();
		return {
			name: element.nodeName,
			x: x + scrollX,
			y: y + scrollY,
			width,
			height
		};
	}
	const MAX_RENDERED_ELEMENTS = 25e3;
	const MAX_ELEMENTS = 15e4;
	const LONG_LIST_ITEMS = 500;
	const BATCH_ITEMS = 250;
	function isTooLarge(elements) {
		if (elements.length <= MAX_RENDERED_ELEMENTS) return false;
		if (elements.length > MAX_ELEMENTS) return true;
		let renderedCount = 0;
		for (const element of elements) if (element.checkVisibility() && ++renderedCount > MAX_RENDERED_ELEMENTS) return true;
		return false;
	}
	function elementsInView() {
		const shown = [];
		const containers = [document];
		for (const container of containers) {
			const isLongList = container.childElementCount > LONG_LIST_ITEMS;
			for (const element of isLongList ? itemsThatMayShow(container) : container.children) {
				if (isInView(element)) shown.push(element);
				containers.push(element);
				if (element.shadowRoot) containers.push(element.shadowRoot);
			}
		}
		return shown;
	}
	function itemsThatMayShow(list) {
		const items = [...list.children];
		const ownersOfFields = withAncestors([...list.querySelectorAll("input, textarea, select, iframe")].filter(isInView));
		const picked = [];
		const range = new Range();
		for (let start = 0; start < items.length; start += BATCH_ITEMS) {
			const batch = items.slice(start, start + BATCH_ITEMS);
			range.setStartBefore(batch[0]);
			range.setEndAfter(batch[batch.length - 1]);
			const mayShow = touchesViewport(range.getBoundingClientRect());
			picked.push(...batch.filter((item) => mayShow || item.shadowRoot || ownersOfFields.has(item)));
		}
		return picked;
	}
	function readView(shown, properties) {
		const wanted = withAncestors([...shown, ...document.querySelectorAll("thead th")]);
		const builder = snapshotBuilder(properties);
		const pending = [{
			node: document.documentElement,
			parent: 0
		}];
		for (let next = pending.pop(); next; next = pending.pop()) {
			const parent = builder.add(next.node, next.parent);
			for (const container of [next.node, next.node.shadowRoot]) for (let child = container?.lastChild; child; child = child.previousSibling) if (wanted.has(child) || child instanceof Text && child.data.trim()) pending.push({
				node: child,
				parent
			});
		}
		const unread = shown.filter(mayHideContent).map((element) => element.getBoundingClientRect().toJSON());
		return {
			snapshot: builder.finish(),
			unread
		};
	}
	function isInView(element) {
		const box = element.getBoundingClientRect();
		if (!box.width && !box.height) return getComputedStyle(element).display === "contents";
		return touchesViewport(box);
	}
	function touchesViewport({ top, right, bottom, left }) {
		return bottom >= 0 && right >= 0 && top <= innerHeight && left <= innerWidth;
	}
	function mayHideContent(element) {
		return element.localName.includes("-") && !element.shadowRoot && !element.hasChildNodes() || element.matches("iframe, frame, object, embed");
	}
	function withAncestors(nodes) {
		const all = new Set(nodes);
		for (const node of all) {
			const parent = node instanceof ShadowRoot ? node.host : node.parentNode;
			if (parent) all.add(parent);
		}
		return all;
	}
	function snapshotBuilder(properties) {
		const strings = new Map();
		const nodes = {
			parentIndex: [],
			nodeType: [],
			nodeName: [],
			nodeValue: [],
			attributes: []
		};
		const layout = {
			nodeIndex: [],
			bounds: [],
			styles: []
		};
		const inputValue = {
			index: [],
			value: []
		};
		add(document, -1);
		function indexOf(text) {
			if (!strings.has(text)) strings.set(text, strings.size);
			return strings.get(text);
		}
		function add(node, parentIndex) {
			const index = nodes.nodeType.length;
			const attributes = node instanceof Element ? [...node.attributes] : [];
			appendRow(nodes, {
				parentIndex,
				nodeType: node.nodeType,
				nodeName: indexOf(node.nodeName),
				nodeValue: indexOf(node.nodeValue ?? ""),
				attributes: attributes.flatMap(({ name, value }) => [indexOf(name), indexOf(value)])
			});
			if (node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement) appendRow(inputValue, {
				index,
				value: indexOf(node.value)
			});
			const style = node instanceof Element ? getComputedStyle(node) : void 0;
			const styles = style ? properties.map((property) => indexOf(style.getPropertyValue(property))) : [];
			appendRow(layout, {
				nodeIndex: index,
				bounds: boundsOf(node),
				styles
			});
			return index;
		}
		function finish() {
			const position = {
				scrollOffsetX: scrollX,
				scrollOffsetY: scrollY
			};
			return {
				documents: [{
					documentURL: indexOf(location.href),
					frameId: -1,
					nodes: {
						...nodes,
						inputValue
					},
					layout,
					...position
				}],
				strings: [...strings.keys()]
			};
		}
		return {
			add,
			finish
		};
	}
	function appendRow(columns, row) {
		for (const [name, value] of Object.entries(row)) columns[name].push(value);
	}
	function boundsOf(node) {
		if (node instanceof Document) return [
			0,
			0,
			innerWidth,
			innerHeight
		];
		const range = new Range();
		range.selectNodeContents(node);
		const { x, y, width, height } = (node instanceof Element ? node : range).getBoundingClientRect();
		return [
			x + scrollX,
			y + scrollY,
			width,
			height
		];
	}
	const MAX_NODES = 1e5;
	const UNDRAWN = new Set([
		"script",
		"style",
		"link",
		"meta"
	]);
	function outlineKeeper(onShadowRoot) {
		const counted = new WeakMap();
		let sum = 0;
		let nodeCount = 0;
		let hasOverflowed = false;
		function update(records) {
			for (const { type, target, addedNodes, removedNodes } of records) {
				if (hasOverflowed) return;
				if (type !== "childList") {
					recount(target);
					continue;
				}
				for (const node of removedNodes) visit(node);
				for (const node of addedNodes) visit(node);
			}
		}
		function visit(root) {
			const pending = [root];
			for (let node = pending.pop(); node && !hasOverflowed; node = pending.pop()) {
				if (counted.has(node) === node.isConnected) continue;
				if (UNDRAWN.has(node.localName ?? node.parentElement?.localName)) continue;
				if (node.isConnected) add(node);
				else subtract(node);
				for (let child = node.firstChild; child; child = child.nextSibling) pending.push(child);
				const { shadowRoot } = node;
				if (!shadowRoot) continue;
				if (node.isConnected) onShadowRoot(shadowRoot);
				pending.push(shadowRoot);
			}
		}
		function recount(node) {
			if (!counted.has(node)) return;
			subtract(node);
			add(node);
		}
		function add(node) {
			const hash = hashOf(node);
			counted.set(node, hash);
			sum = sum + hash >>> 0;
			nodeCount++;
			hasOverflowed = nodeCount > MAX_NODES;
		}
		function subtract(node) {
			sum = sum - (counted.get(node) ?? 0) >>> 0;
			counted.delete(node);
			nodeCount--;
		}
		return {
			update,
			visit,
			current: () => hasOverflowed ? void 0 : sum
		};
	}
	function hashOf(node) {
		if (node instanceof Text) {
			const { length } = node.data.trim();
			return length && hashOfText(`#${length}`);
		}
		if (!(node instanceof Element)) return 0;
		if (!node.hasAttributes()) return hashOfText(node.localName);
		const classLength = node.getAttribute("class")?.length ?? 0;
		const names = node.getAttributeNames().filter((name) => name !== "class" && name !== "style");
		const style = node.getAttribute("style")?.replace(/[\d.-]+/g, "") ?? "";
		return hashOfText(`${node.localName} ${classLength} ${names.sort()} ${style}`);
	}
	function hashOfText(text) {
		let hash = 0;
		for (let index = 0; index < text.length; index++) {
			hash = Math.imul(hash ^ text.charCodeAt(index), 739982445);
			hash ^= hash >>> 15;
		}
		return hash;
	}
	const MAX_REPORTED_VALUE = 4096;
	const MAX_FRAME_WAIT_MS = 1500;
	const MAX_REPORTED_OUTLINES = 256;
	const MOVING_ATTRIBUTES = new Set([
		"style",
		"transform",
		"d"
	]);
	const CONTROL_SELECTOR = "button, a[href], input, select, textarea, summary, label, [onclick], [tabindex], [contenteditable], [role]:not([role=presentation], [role=none])";
	const OBSERVED_EVENTS = [
		"pointerover",
		"pointerdown",
		"pointerup",
		"drop",
		"click",
		"keydown",
		"beforeinput",
		"paste",
		"input",
		"change",
		"focusin",
		"scroll",
		"scrollend"
	];
	function observe(binding, masks, makeLocating) {
		const world = globalThis;
		if (Object.hasOwn(world, "webwitnessObserver")) return;
		let roots = new Set([document]);
		let elements = [];
		let isPageTooLarge = false;
		let listeningOn = null;
		const handledEvents = new WeakSet();
		const lastValues = new WeakMap();
		const lastTypedAt = new WeakMap();
		let isChangeReported = true;
		let reportedOutlineCount = 0;
		let isMotionReported = false;
		let isReacting = false;
		let isInClientScript = false;
		let isPreparation = false;
		let isScriptExplained = false;
		let isScrollReported = false;
		let scrollPositionsAtCapture = "";
		let changedAt = 0;
		let surveyedAt = 0;
		let madeLocating;
		const locating = () => madeLocating ??= makeLocating();
		const aim = aims(locating);
		const appearanceOf = appearance();
		const secrets = secretTracker(masks, locating);
		const flashWatcher = flashes(reportFlash, () => outline.current());
		const mutations = new MutationObserver(onMutations);
		const outline = outlineKeeper(watchShadowRoot);
		const pendingResource = resourceWatcher();
		world.webwitnessObserver = {
			nextFrame: nextDrawnFrame,
			pending,
			locate: aim.locate,
			hasScrolled,
			concealTyped,
			concealed,
			survey,
			view,
			scriptBegins,
			scriptEnds
		};
		outline.visit(document);
		watchMutations(document);
		listen(window);
		function pending() {
			isChangeReported = false;
			if (document.readyState === "loading") return { what: "a navigation" };
			document.documentElement?.getBoundingClientRect();
			return pendingResource();
		}
		function scriptBegins(mayPrepareAction) {
			isPreparation = mayPrepareAction;
			isInClientScript = true;
			isScriptExplained = false;
		}
		function scriptEnds() {
			isInClientScript = false;
		}
		function view(properties) {
			return readView(elements, properties);
		}
		function hasScrolled() {
			return scrollPositions() !== scrollPositionsAtCapture;
		}
		function concealTyped(milliseconds) {
			findShadowRoots();
			const since = performance.now() - milliseconds;
			for (const field of queryAllRoots("input, textarea")) if ((lastTypedAt.get(field) ?? -1e400) >= since) secrets.markAsPassword(field);
		}
		function concealed() {
			findShadowRoots();
			const fields = queryAllRoots("input, textarea");
			for (const field of fields) if (field.type === "password") secrets.markAsPassword(field);
			const filled = fields.filter((field) => field.value && (secrets.isPassword(field) || field.matches(":read-write, [readonly], :disabled")));
			const revealedPasswords = filled.filter((field) => secrets.wasPassword(field) && field.type !== "password");
			return {
				isTooLarge: isPageTooLarge,
				viewport: {
					width: innerWidth,
					height: innerHeight
				},
				masks: [...revealedPasswords, ...masks.flatMap(queryAllRoots)].map(viewportBoxOf),
				fields: filled.filter(isTextField).map((field) => ({
					value: field.value,
					facts: secrets.factsOf(field),
					isMasked: secrets.isMasked(field),
					identity: attributeValues(field, [
						"name",
						"id",
						"class",
						"maxlength"
					])
				}))
			};
		}
		function survey() {
			const toConceal = concealed();
			scrollPositionsAtCapture = scrollPositions();
			isChangeReported = false;
			reportedOutlineCount = 0;
			isScrollReported = false;
			const newestTextAt = flashWatcher.newestTextAt();
			const stillSince = newestTextAt > surveyedAt ? newestTextAt : changedAt;
			const stillMs = Math.round(performance.now() - stillSince);
			surveyedAt = performance.now();
			const isSecret = (element) => secrets.isMasked(element) || secrets.isPassword(element);
			return {
				...appearanceOf(masks.length ? elements.filter((element) => !secrets.isMasked(element)) : elements),
				...focusAndSelection(isSecret),
				...toConceal,
				isLoading: document.readyState === "loading",
				outline: outline.current(),
				stillMs: changedAt ? stillMs : 0
			};
		}
		function report(message) {
			world[binding]?.(JSON.stringify(message));
		}
		function reportFlash(text, shownMs, element, outlineWhenShown) {
			if (!secrets.isMasked(element)) report({
				event: "flash",
				values: [text],
				shownMs,
				outline: outlineWhenShown
			});
		}
		function noteChange() {
			changedAt = performance.now();
			if (!isChangeReported) report({ event: "changed" });
			isChangeReported = true;
		}
		function beginReaction() {
			if (isReacting) return;
			isReacting = true;
			isMotionReported = false;
			setTimeout(() => isReacting = false);
		}
		function followOutline(records) {
			const previous = outline.current();
			outline.update(records);
			const isReaction = isReacting || isInClientScript;
			const hasChanged = outline.current() !== previous;
			const hasMoved = !isReaction && !isMotionReported && records.some(({ attributeName }) => MOVING_ATTRIBUTES.has(attributeName));
			if (hasChanged || isReaction) isMotionReported = false;
			else isMotionReported ||= hasMoved;
			if (!(hasChanged || hasMoved) || reportedOutlineCount >= MAX_REPORTED_OUTLINES) return;
			reportedOutlineCount++;
			report({
				event: "outline",
				outline: outline.current(),
				isReaction
			});
		}
		function onMutations(records) {
			for (const record of records) if (record.attributeName === "type" && record.oldValue === "password") secrets.markAsPassword(record.target);
			if (listeningOn !== document.documentElement) listen(window);
			if (records.every(leavesPageAsItWas)) {
				outline.update(records);
				return;
			}
			flashWatcher.notice(records);
			aim.pageChanged();
			if (isInClientScript && !isScriptExplained) {
				isScriptExplained = true;
				report({
					event: "mutation",
					isFromClientScript: true
				});
			}
			followOutline(records);
			noteChange();
		}
		function onEvent(event) {
			if (handledEvents.has(event)) return;
			handledEvents.add(event);
			if (isIdleInput(event)) return;
			const { type, isTrusted } = event;
			if (isTrusted && ![
				"focusin",
				"scroll",
				"scrollend"
			].includes(type)) beginReaction();
			if (type === "scrollend") {
				const scroller = event.target instanceof Element ? event.target : document.documentElement;
				report({
					event: type,
					isTrusted,
					draft: aim.locate(scroller)
				});
				return;
			}
			if (type === "scroll" && !isScrollReported) {
				report({ event: "scroll" });
				isScrollReported = true;
			}
			if (type !== "pointerover") noteChange();
			if (type !== "focusin") flashWatcher.forget();
			const path = event.composedPath().filter((target) => target instanceof Element);
			if (type === "focusin") {
				isScriptExplained ||= isPreparation;
				report({
					event: type,
					isTrusted: true,
					draft: path[0] && aim.locate(path[0])
				});
				return;
			}
			const isRealClick = type === "click" && isTrusted;
			if (!path.length || type === "scroll" || isRealClick) return;
			const isFromClientScript = isInClientScript && !isScriptExplained;
			if (type === "click" || type === "input" || type === "change" && path[0] instanceof HTMLSelectElement) isScriptExplained = true;
			const action = {
				event: type,
				isTrusted,
				isFromClientScript,
				element: describeTarget(path, secrets, locating()),
				...aim.of(event, path)
			};
			if (type === "input" || type === "change") reportNewValue(action, path[0]);
			else report(action);
		}
		function reportNewValue(action, target) {
			if (target instanceof HTMLSelectElement) {
				const labels = [...target.selectedOptions].map((option) => collapseSpaces(option.label));
				report({
					...action,
					event: "select",
					values: labels
				});
				return;
			}
			const field = target;
			if (field.files) {
				const fileNames = [...field.files].map((file) => file.name);
				report({
					...action,
					event: "upload",
					values: fileNames
				});
				return;
			}
			if (action.event !== "input" || field.type === "checkbox" || field.type === "radio") return;
			lastTypedAt.set(field, performance.now());
			const typed = String(field.value ?? field.textContent).slice(0, MAX_REPORTED_VALUE);
			const values = [field.value === void 0 ? "" : typed];
			const mayBePassword = secrets.isPassword(field) || /password/.test(field.autocomplete ?? "");
			report({
				...action,
				values,
				typed,
				isWordOfPage: mayBePassword && secrets.isWordOfPage(field)
			});
		}
		function isIdleInput(event) {
			const field = event.composedPath()[0];
			if (event.type !== "input" || !(field instanceof HTMLInputElement)) return false;
			const isUnchanged = field.value === (lastValues.get(field) ?? field.defaultValue);
			lastValues.set(field, field.value);
			return isUnchanged && !event.isTrusted && !event.bubbles;
		}
		function watchMutations(root) {
			mutations.observe(root, {
				subtree: true,
				childList: true,
				characterData: true,
				characterDataOldValue: true,
				attributes: true,
				attributeOldValue: true
			});
		}
		function listen(target) {
			listeningOn = document.documentElement;
			for (const type of OBSERVED_EVENTS) target.addEventListener(type, onEvent, {
				capture: true,
				passive: true
			});
			target.addEventListener("resize", noteChange);
		}
		function watchShadowRoot(root) {
			watchMutations(root);
			listen(root);
		}
		function findShadowRoots() {
			const known = roots;
			roots = new Set([document]);
			isPageTooLarge = isTooLarge(document.getElementsByTagName("*"));
			if (!isPageTooLarge) {
				elements = allElements();
				isPageTooLarge = isTooLarge(elements);
			}
			if (isPageTooLarge) elements = elementsInView();
			for (const { shadowRoot } of elements) {
				if (!shadowRoot) continue;
				roots.add(shadowRoot);
				if (known.has(shadowRoot)) continue;
				watchShadowRoot(shadowRoot);
				outline.visit(shadowRoot);
			}
		}
		function queryAllRoots(selector) {
			return [...roots].flatMap((root) => [...root.querySelectorAll(selector)]);
		}
		function scrollPositions() {
			return elements.filter((element) => element.scrollTop || element.scrollLeft).map((element) => [element.scrollLeft, element.scrollTop]).join();
		}
	}
	function secretTracker(masks, locating) {
		const passwordFields = new WeakSet();
		function markAsPassword(field) {
			passwordFields.add(field);
		}
		function wasPassword(field) {
			return passwordFields.has(field);
		}
		function isPassword(field) {
			return wasPassword(field) || field.matches("input[type=password]");
		}
		function isMasked(element) {
			try {
				return masks.some((selector) => element.closest(selector));
			} catch {
				return true;
			}
		}
		function factsOf(field) {
			const attributes = [
				"type",
				"role",
				"autocomplete",
				"name",
				"id"
			].map((name) => [name, field.getAttribute(name) ?? ""]);
			const label = locating().reportedNameOf(field);
			return {
				...Object.fromEntries(attributes),
				label,
				wasPassword: wasPassword(field),
				group: groupOf(field)
			};
		}
		function groupOf(field) {
			const group = boxesAround(field);
			if (!group) return void 0;
			const { boxes, container } = group;
			const attributes = boxes.flatMap((box) => attributeValues(box, [
				"name",
				"id",
				"autocomplete"
			]));
			const fieldset = container.closest("fieldset, [role=group]") ?? container;
			const headingNames = [fieldset.querySelector("legend, label")?.textContent, fieldset.getAttribute("aria-label")].map((heading) => collapseSpaces(heading).slice(0, 200));
			return {
				value: boxes.map((box) => box.value).join(""),
				names: [
					...attributes,
					...boxes.map(locating().reportedNameOf),
					...headingNames
				].filter(Boolean),
				hasPassword: boxes.some(isPassword)
			};
		}
		function isWordOfPage(field) {
			if (!/^[a-z]{4,}$/i.test(field.value)) return false;
			const otherFields = [...document.querySelectorAll("input")].filter((other) => !isPassword(other));
			return [
				location.href,
				document.documentElement.outerHTML,
				...otherFields.map((other) => other.value)
			].join().toLowerCase().includes(field.value.toLowerCase());
		}
		return {
			markAsPassword,
			wasPassword,
			isPassword,
			isMasked,
			factsOf,
			isWordOfPage
		};
	}
	function resourceWatcher() {
		const loadingSince = new WeakMap();
		document.addEventListener("load", onLoad, { capture: true });
		let isAwaitingPaint = location.href === "about:srcdoc";
		if (isAwaitingPaint) {
			addEventListener("load", () => requestAnimationFrame(() => requestAnimationFrame(stopAwaitingPaint)));
			setTimeout(stopAwaitingPaint, MAX_FRAME_WAIT_MS / 2);
		}
		function stopAwaitingPaint() {
			isAwaitingPaint = false;
		}
		function onLoad({ target }) {
			if (target instanceof HTMLIFrameElement) loadingSince.set(target, 0);
		}
		function isFrameAwaited(frame) {
			if (!loadingSince.has(frame)) loadingSince.set(frame, performance.now());
			const since = loadingSince.get(frame);
			if (!since) return false;
			return performance.now() < since + MAX_FRAME_WAIT_MS && frame.checkVisibility();
		}
		function isImageAwaited(image) {
			if (image.complete) return false;
			const { top, bottom, width } = image.getBoundingClientRect();
			const isInView = width > 0 && bottom >= 0 && top <= innerHeight;
			return image.loading !== "lazy" || isInView;
		}
		return function pendingResource() {
			if (isAwaitingPaint || [...document.querySelectorAll("iframe[srcdoc]")].some(isFrameAwaited)) return { what: "a frame" };
			if (document.fonts.status === "loading") return { what: "fonts" };
			if ([...document.images].some(isImageAwaited)) return { what: "images" };
		};
	}
	function leavesPageAsItWas({ type, target, oldValue, attributeName, attributeNamespace, addedNodes, removedNodes }) {
		if (type === "characterData") return target.nodeValue === oldValue;
		if (type === "attributes") return target.getAttributeNS(attributeNamespace, attributeName ?? "") === oldValue;
		const [added, removed] = [addedNodes[0], removedNodes[0]];
		return addedNodes.length === 1 && removedNodes.length === 1 && added instanceof Text && removed instanceof Text && added !== removed && added.data === removed.data;
	}
	function allElements() {
		const elements = [...document.querySelectorAll("*")];
		for (const { shadowRoot } of elements) for (const inner of shadowRoot?.querySelectorAll("*") ?? []) elements.push(inner);
		return elements;
	}
	function nextDrawnFrame() {
		return new Promise((resolve) => {
			if (document.hidden) setTimeout(resolve);
			else requestAnimationFrame(() => setTimeout(resolve));
		});
	}
	function describeTarget(path, secrets, { kindWordOf, reportedNameOf }) {
		const control = path.find((element) => element.matches(CONTROL_SELECTOR));
		const element = control && (isEditableField(control) || (control.textContent ?? "").length <= 200) ? control : path[0];
		if (element.matches("html, body") && !element.isContentEditable) return {
			role: "page",
			name: "",
			box: null
		};
		if (element.type === "password") secrets.markAsPassword(element);
		const isEditable = isEditableField(element);
		const isMasked = secrets.isMasked(element);
		const isNameSecret = isMasked && !isEditable;
		const root = element.getRootNode();
		const nameOfComponent = () => root instanceof ShadowRoot ? reportedNameOf(root.host) : "";
		return {
			role: kindWordOf(element),
			name: isNameSecret ? "" : reportedNameOf(element) || nameOfComponent(),
			box: viewportBoxOf(element),
			isField: isEditable,
			isMasked,
			field: isEditable ? secrets.factsOf(element) : void 0
		};
	}
	function isTextField(field) {
		return !/^(checkbox|radio|submit|button|reset|hidden)$/.test(field.type);
	}
	function attributeValues(element, names) {
		return names.map((name) => element.getAttribute(name) ?? "");
	}
	function viewportBoxOf(element) {
		const { x, y, width, height } = element.getBoundingClientRect();
		return {
			x,
			y,
			width,
			height
		};
	}
	exports.observe = observe;
	return exports;
})({});
return library;
})()
