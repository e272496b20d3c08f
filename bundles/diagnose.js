// This file is generated from src/agent/diagnose/scripts/index.js by scripts/bundle. Do not edit it.
(() => {
"use strict";
var library = (function(exports) {
	Object.defineProperty(exports, Symbol.toStringTag, { value: "Module" });
	function allElements() {
		const found = [...document.querySelectorAll("*")];
		for (const { shadowRoot } of found) {
			if (!shadowRoot) continue;
			for (const inner of shadowRoot.querySelectorAll("*")) found.push(inner);
		}
		return found;
	}
	function childNodesOf(element) {
		const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
		return assigned.length ? assigned : [...(element.shadowRoot ?? element).childNodes];
	}
	function parentOf(element) {
		const parent = element.assignedSlot ?? element.parentNode;
		if (parent instanceof ShadowRoot) return parent.host;
		return parent instanceof Element ? parent : null;
	}
	function selfAndAncestors(element) {
		const elements = [element];
		for (let ancestor = parentOf(element); ancestor; ancestor = parentOf(ancestor)) elements.push(ancestor);
		return elements;
	}
	function layoutParent(element) {
		return selfAndAncestors(element).slice(1).find((ancestor) => css(ancestor, "display") !== "contents");
	}
	function itemsOf(element) {
		return childNodesOf(element).filter((node) => node instanceof Element).flatMap((child) => css(child, "display") === "contents" ? itemsOf(child) : [child]).filter((child) => css(child, "display") !== "none" && !isOutOfFlow(child));
	}
	function subtree(element, limit) {
		const found = [element];
		for (const parent of found) for (const child of childNodesOf(parent)) if (child instanceof Element && found.length < limit) found.push(child);
		return found;
	}
	function encloses(outer, inner) {
		const assigned = (outer.getRootNode() instanceof ShadowRoot ? [...outer.querySelectorAll("slot")] : []).flatMap((slot) => slot.assignedElements());
		return selfAndAncestors(inner).some((ancestor) => ancestor === outer || assigned.includes(ancestor));
	}
	function css(element, property) {
		return getComputedStyle(element).getPropertyValue(property);
	}
	function cssNumber(element, property) {
		return parseFloat(css(element, property)) || 0;
	}
	function isOutOfFlow(element) {
		return ["absolute", "fixed"].includes(css(element, "position"));
	}
	function nameOf(element) {
		const id = element.getAttribute("id");
		const classes = [...element.classList].slice(0, id ? 1 : 3).map((name) => `.${name}`);
		return `${element.localName}${id ? `#${id}` : ""}${classes.join("")}`;
	}
	function rounded(value) {
		return Math.round(value * 100) / 100;
	}
	function px(value) {
		return `${rounded(value)}px`;
	}
	function sizeOf({ width, height }) {
		return `${rounded(width)}×${rounded(height)}`;
	}
	function describeBox(element) {
		const box = element.getBoundingClientRect();
		return `${sizeOf(box)} at (${rounded(box.x)}, ${rounded(box.y)})`;
	}
	function viewport() {
		const { clientWidth, clientHeight } = pageScroller();
		return new DOMRect(0, 0, clientWidth, clientHeight);
	}
	function overlap(a, b) {
		const left = Math.max(a.left, b.left);
		const top = Math.max(a.top, b.top);
		const right = Math.min(a.right, b.right);
		const bottom = Math.min(a.bottom, b.bottom);
		return new DOMRect(left, top, Math.max(0, right - left), Math.max(0, bottom - top));
	}
	function areaOf({ width, height }) {
		return width * height;
	}
	function boundedAlong({ left, top, right, bottom }, { x, y }) {
		const FAR = 1e9;
		return {
			left: x ? left : -1e9,
			right: x ? right : FAR,
			top: y ? top : -1e9,
			bottom: y ? bottom : FAR
		};
	}
	function pageScroller() {
		return document.scrollingElement ?? document.documentElement;
	}
	function describeOverflow(inner, outer) {
		const sides = {
			"on the right": inner.right - outer.right,
			"at the bottom": inner.bottom - outer.bottom,
			"on the left": outer.left - inner.left,
			"at the top": outer.top - inner.top
		};
		return Object.entries(sides).filter(([, by]) => by > 1).map(([side, by]) => `${px(by)} ${side}`).join(" and ");
	}
	let mayScroll = true;
	function neverScroll() {
		mayScroll = false;
	}
	function isUserScrollable(element, axis) {
		const styled = element === document.scrollingElement && css(document.documentElement, "overflow") === "visible" && document.body ? document.body : element;
		return !/hidden|clip/.test(css(styled, `overflow-${axis}`));
	}
	function scrollAsPerson(element, block, inline) {
		const before = scrollPositionsAround(element);
		if (mayScroll) element.scrollIntoView({
			block,
			inline,
			behavior: "instant"
		});
		for (const { scroller, left, top } of before) {
			if (scroller.scrollLeft !== left && !isUserScrollable(scroller, "x")) scroller.scrollTo({
				left,
				behavior: "instant"
			});
			if (scroller.scrollTop !== top && !isUserScrollable(scroller, "y")) scroller.scrollTo({
				top,
				behavior: "instant"
			});
		}
	}
	function scrollTemporarilyTo(element) {
		const before = scrollPositionsAround(element);
		const moved = () => before.filter(({ scroller, left, top }) => scroller.scrollLeft !== left || scroller.scrollTop !== top);
		scrollAsPerson(element, "nearest", "nearest");
		if (moved().length) scrollAsPerson(element, "center", "nearest");
		return () => {
			for (const { scroller, left, top } of moved()) scroller.scrollTo({
				left,
				top,
				behavior: "instant"
			});
		};
	}
	function addTemporaryStyle(elements, text) {
		const sheet = new CSSStyleSheet();
		sheet.replaceSync(text);
		const roots = new Set(elements.map(rootOf));
		for (const root of roots) root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
		return () => {
			for (const root of roots) root.adoptedStyleSheets = root.adoptedStyleSheets.filter((other) => other !== sheet);
		};
	}
	function rootOf(element) {
		return element.getRootNode();
	}
	async function canvasOf(png) {
		const bytes = Uint8Array.from(atob(png), (character) => character.charCodeAt(0));
		const picture = await createImageBitmap(new Blob([bytes]));
		const canvas = document.createElementNS("http://www.w3.org/1999/xhtml", "canvas");
		canvas.width = picture.width;
		canvas.height = picture.height;
		const context = canvas.getContext("2d", { willReadFrequently: true });
		context.drawImage(picture, 0, 0);
		return context;
	}
	function scrollPositionsAround(element) {
		return selfAndAncestors(element).map((scroller) => ({
			scroller,
			left: scroller.scrollLeft,
			top: scroller.scrollTop
		}));
	}
	function boxesOf(element) {
		const withArea = (boxes) => [...boxes].filter(({ width, height }) => width > 0 && height > 0);
		const own = withArea(element.getClientRects());
		if (own.length || css(element, "overflow") !== "visible") return own;
		const content = new Range();
		content.selectNodeContents(element);
		return withArea(content.getClientRects());
	}
	function isDisabled(element) {
		return selfAndAncestors(element).some((ancestor) => ancestor.matches(":disabled:not(fieldset), [aria-disabled=true]"));
	}
	function containingProperty(element) {
		const properties = [
			"transform",
			"translate",
			"rotate",
			"scale",
			"perspective",
			"filter",
			"backdrop-filter"
		];
		if (/paint|layout|strict|content/.test(css(element, "contain"))) return "contain";
		if (/transform|perspective|filter/.test(css(element, "will-change"))) return "will-change";
		return properties.find((property) => css(element, property) !== "none");
	}
	function containersOf(element) {
		const containers = [];
		let inner = element;
		for (const ancestor of selfAndAncestors(element).slice(1)) {
			if (inner.matches(":modal, :popover-open")) break;
			const position = css(inner, "position");
			const isSkipped = position === "fixed" || position === "absolute" && css(ancestor, "position") === "static";
			if (css(ancestor, "display") === "contents" || isSkipped && !containingProperty(ancestor)) continue;
			containers.push(ancestor);
			inner = ancestor;
		}
		return containers;
	}
	function clippersOf(element) {
		const root = document.documentElement;
		const clippers = [];
		for (const container of containersOf(element)) {
			if (container === root || container === document.body && css(root, "overflow") === "visible" || css(container, "display") === "inline") continue;
			const x = effectiveOverflow(container, "x");
			const y = effectiveOverflow(container, "y");
			if (x === "visible" && y === "visible") continue;
			const box = container.getBoundingClientRect();
			clippers.push({
				element: container,
				visibleArea: boundedAlong(box, {
					x: x !== "visible",
					y: y !== "visible"
				}),
				reachableArea: boundedAlong(box, {
					x: x === "hidden" || x === "clip",
					y: y === "hidden" || y === "clip"
				})
			});
		}
		return clippers;
	}
	function clippingOf(element, box = element.getBoundingClientRect(), clippers = clippersOf(element)) {
		let worst = {
			clipper: element,
			share: 1
		};
		let range = box;
		for (const { element: clipper, visibleArea, reachableArea } of clippers) {
			const share = areaOf(range) ? areaOf(overlap(range, reachableArea)) / areaOf(range) : 1;
			if (share < worst.share) worst = {
				clipper,
				share
			};
			const scrollsX = visibleArea.left !== reachableArea.left && clipper.scrollWidth > clipper.clientWidth;
			const scrollsY = visibleArea.top !== reachableArea.top && clipper.scrollHeight > clipper.clientHeight;
			const clipperBox = clipper.getBoundingClientRect();
			const { x, width } = scrollsX ? clipperBox : range;
			const { y, height } = scrollsY ? clipperBox : range;
			range = new DOMRect(x, y, width, height);
		}
		return worst;
	}
	function pointsOn(element) {
		const FRACTIONS = [
			.5,
			.15,
			.85
		];
		const MAX_BOXES = 3;
		const areas = [viewport(), ...clippersOf(element).map(({ visibleArea }) => visibleArea)];
		const partsInView = boxesOf(element).map((box) => areas.reduce(overlap, box)).map((part) => part).filter(({ width, height }) => width > 0 && height > 0);
		const points = [];
		for (const { x, y, width, height } of partsInView.slice(0, MAX_BOXES)) for (const down of FRACTIONS) for (const across of FRACTIONS) points.push({
			x: x + width * across,
			y: y + height * down
		});
		return points;
	}
	function stackAt(element, { x, y }) {
		return rootOf(element).elementsFromPoint(x, y);
	}
	function interceptor(element, point) {
		const root = rootOf(element);
		const top = root.elementFromPoint(point.x, point.y) ?? document.documentElement;
		if (encloses(element, top) || top.closest("label")?.control === element) return void 0;
		if (root instanceof ShadowRoot && top === root.host) {
			if (stackAt(element, point).slice(0, 2).some((hit) => encloses(element, hit))) return void 0;
		}
		return top;
	}
	function effectiveOverflow(element, axis) {
		const overflow = css(element, `overflow-${axis}`);
		return overflow === "visible" && /paint|strict|content/.test(css(element, "contain")) ? "clip" : overflow;
	}
	const INHERITED = /^(--|color$|font|line-height|visibility|pointer-events|white-space|text-(align|wrap|indent|transform)|cursor|direction|letter-spacing|word-|overflow-wrap)/;
	var Cascade = class {
		#declared = new Map();
		constructor(element, rules) {
			this.rules = new Map(selfAndAncestors(element).map((ancestor, index) => [ancestor, rules[index] ?? []]));
		}
		declaredOn(element) {
			const known = this.#declared.get(element);
			if (known) return known;
			const byProperty = new Map();
			for (const declared of weakestFirst(this.rules.get(element) ?? [])) for (const longhand of longhandsOf(declared, element)) byProperty.set(longhand, [declared, ...byProperty.get(longhand) ?? []]);
			this.#declared.set(element, byProperty);
			return byProperty;
		}
		winner(element, property) {
			return this.declaredOn(element).get(property)?.[0];
		}
		authored(element, property, ...defaults) {
			const winner = this.winner(element, property);
			return winner && !winner.rule.isBrowsers && !defaults.includes(winner.value) ? winner : void 0;
		}
		declarer(element, property) {
			return (INHERITED.test(property) ? selfAndAncestors(element) : [element]).find((ancestor) => this.winner(ancestor, property));
		}
		explain(element, property) {
			const declarer = this.declarer(element, property) ?? element;
			const winner = this.winner(declarer, property);
			if (!winner) return `${property}: ${css(element, property)} on ${nameOf(element)}`;
			return `${textOf(winner)} on ${nameOf(declarer)}, from ${sourceOf(winner.rule)}`;
		}
		explainAuthored(element, properties) {
			const set = properties.filter((property) => this.authored(element, property, "auto", "none", "0", "0px", "normal"));
			return [...new Set(set.map((property) => this.explain(element, property)))].join("; ");
		}
	};
	function textOf({ name, value, important }) {
		return `${name}: ${value}${important ? " !important" : ""}`;
	}
	function sourceOf({ selector, source, conditions, layer }) {
		if (!selector) return source;
		return `${selector}${(layer ? [...conditions, `@layer ${layer}`] : conditions).map((atRule) => ` in ${atRule}`).join("")} (${source})`;
	}
	function weakestFirst(rules) {
		const layers = [...new Set(rules.filter((rule) => !rule.isBrowsers).map(({ layer }) => layer))];
		const rank = ({ important, rule }) => {
			if (!important) return 0;
			if (rule.isBrowsers) return layers.length + 3;
			if (rule.isInline) return layers.length + 2;
			if (rule.layer) return layers.length + 1 - layers.indexOf(rule.layer);
			return 1;
		};
		return rules.flatMap((rule) => rule.declarations.filter(({ isValid }) => isValid).map((declaration) => ({
			...declaration,
			rule
		}))).sort((a, b) => rank(a) - rank(b));
	}
	function longhandsOf({ name }, element) {
		if (name.startsWith("--")) return [name];
		const { style } = document.createElementNS("http://www.w3.org/1999/xhtml", "div");
		style.setProperty(name, "initial");
		const axes = logicalAxesOf(element);
		return [...style].map((longhand) => longhand.replace(/(?:inset-)?(inline|block)-(start|end)/, (_, axis, side) => axes[axis][side]).replace(/(inline|block)-size/, (_, axis) => axes[axis].size));
	}
	function logicalAxesOf(element) {
		const rightwards = {
			start: "left",
			end: "right",
			size: "width"
		};
		const leftwards = {
			start: "right",
			end: "left",
			size: "width"
		};
		const downwards = {
			start: "top",
			end: "bottom",
			size: "height"
		};
		const upwards = {
			start: "bottom",
			end: "top",
			size: "height"
		};
		const mode = css(element, "writing-mode");
		const isRtl = css(element, "direction") === "rtl";
		if (mode.startsWith("horizontal")) return {
			inline: isRtl ? leftwards : rightwards,
			block: downwards
		};
		return {
			inline: isRtl ? upwards : downwards,
			block: mode.endsWith("rl") ? leftwards : rightwards
		};
	}
	const WHITE = [
		255,
		255,
		255,
		1
	];
	const TRANSPARENT = [
		0,
		0,
		0,
		0
	];
	const TEXT_FIELDS = "input:not([type=checkbox], [type=radio], [type=range], [type=color], [type=hidden]), select, textarea";
	const MAX_TEXTS = 300;
	const TOLERANCE = 2.5;
	function colourOf(text) {
		const channels = /^rgba?\((.*)\)$/.exec(text)?.[1].split(",").map(Number);
		if (channels) {
			const [red, green, blue, alpha = 1] = channels;
			return [
				red,
				green,
				blue,
				alpha
			];
		}
		const ALPHA = /\/ ([\d.]+)\)$/;
		const context = new OffscreenCanvas(1, 1).getContext("2d");
		context.fillStyle = text.replace(ALPHA, ")");
		context.fillRect(0, 0, 1, 1);
		const [red, green, blue] = context.getImageData(0, 0, 1, 1).data;
		return [
			red,
			green,
			blue,
			Number(ALPHA.exec(text)?.[1] ?? 1)
		];
	}
	function alphaOf(element, property) {
		return colourOf(css(element, property))[3];
	}
	function hexOf(colour) {
		return `#${colour.slice(0, 3).map((channel) => Math.round(channel).toString(16).padStart(2, "0")).join("")}`;
	}
	function textsIn(root) {
		const texts = [];
		for (const element of subtree(root, 10 * MAX_TEXTS)) {
			const ranges = textRangesOf(element);
			if ((ranges.length > 0 || element.matches(TEXT_FIELDS)) && css(element, "visibility") === "visible") texts.push({
				element,
				ranges
			});
		}
		return texts.slice(0, MAX_TEXTS);
	}
	function contrastOf({ element, ranges }, backdrop) {
		const ink = colourOf(css(element, element instanceof SVGElement && css(element, "fill").startsWith("rgb") ? "fill" : "-webkit-text-fill-color"));
		const styled = {
			foreground: colourAsDrawn(element, ink),
			background: colourAsDrawn(element, TRANSPARENT)
		};
		const pixels = backdrop ? samplesBehind(ranges, backdrop) : [];
		const differsFromStyles = (pixel) => [
			0,
			1,
			2
		].some((channel) => Math.abs(pixel[channel] - styled.background[channel]) > TOLERANCE);
		const isSampled = pixels.some(differsFromStyles);
		const opacity = selfAndAncestors(element).reduce((product, ancestor) => product * cssNumber(ancestor, "opacity"), ink[3]);
		const fadedInk = [...ink.slice(0, 3), opacity];
		const [worst] = (isSampled ? pixels.map((background) => ({
			foreground: composite(fadedInk, background),
			background
		})) : [styled]).map((pair) => ({
			...pair,
			ratio: contrastRatio(pair.foreground, pair.background)
		})).sort((a, b) => a.ratio - b.ratio);
		const size = cssNumber(element, "font-size");
		const isLarge = size >= 24 || size >= 18.66 && cssNumber(element, "font-weight") >= 700;
		return {
			element,
			...worst,
			isSampled,
			isLarge,
			needed: isLarge ? 3 : 4.5
		};
	}
	function textRangesOf(element) {
		const ranges = [];
		for (const node of childNodesOf(element)) {
			if (!(node instanceof Text) || !node.data.trim()) continue;
			const range = new Range();
			range.selectNodeContents(node);
			if (range.getBoundingClientRect().width > 0) ranges.push(range);
		}
		return ranges;
	}
	function composite(top, bottom) {
		const topAlpha = top[3];
		const bottomAlpha = bottom[3];
		const alpha = topAlpha + bottomAlpha * (1 - topAlpha);
		if (!alpha) return [
			0,
			0,
			0,
			alpha
		];
		return [...[
			0,
			1,
			2
		].map((channel) => (top[channel] * topAlpha + bottom[channel] * bottomAlpha * (1 - topAlpha)) / alpha), alpha];
	}
	function contrastRatio(a, b) {
		const first = luminanceOf(a) + .05;
		const second = luminanceOf(b) + .05;
		return Math.max(first / second, second / first);
	}
	function luminanceOf([red, green, blue]) {
		const linear = (value) => value <= .04045 ? value / 12.92 : ((value + .055) / 1.055) ** 2.4;
		return .2126 * linear(red / 255) + .7152 * linear(green / 255) + .0722 * linear(blue / 255);
	}
	function colourAsDrawn(element, paint) {
		let colour = paint;
		for (const ancestor of selfAndAncestors(element)) {
			const [red, green, blue, alpha] = composite(colour, colourOf(css(ancestor, "background-color")));
			colour = [
				red,
				green,
				blue,
				alpha * cssNumber(ancestor, "opacity")
			];
		}
		return composite(colour, WHITE);
	}
	function samplesBehind(ranges, { picture, area }) {
		const MAX_LINES = 8;
		const scale = picture.canvas.width / area.width;
		const lines = ranges.flatMap((range) => [...range.getClientRects()]).map((line) => overlap(line, area)).filter(({ width, height }) => width > 4 && height > 4);
		const samples = [];
		for (const line of lines.slice(0, MAX_LINES)) for (const down of [.35, .65]) for (const across of [
			.05,
			.2,
			.35,
			.5,
			.65,
			.8,
			.95
		]) {
			const x = line.x + line.width * across - area.x;
			const y = line.y + line.height * down - area.y;
			const [red, green, blue, alpha] = picture.getImageData(x * scale, y * scale, 1, 1).data;
			if (alpha === 255) samples.push([
				red,
				green,
				blue,
				1
			]);
		}
		return samples;
	}
	function finding(severity, kind, problem, cause) {
		return {
			severity,
			kind,
			problem,
			cause
		};
	}
	function joinCauses(causes) {
		return causes.filter(Boolean).join("; ");
	}
	const SHIFTING = [
		"transform",
		"translate",
		"margin-left",
		"margin-top"
	];
	const PLACING = [
		"left",
		"right",
		"top",
		"bottom",
		...SHIFTING
	];
	const MAX_SEARCHED = 2e3;
	function whyPlaced(element, cascade) {
		for (const ancestor of selfAndAncestors(element)) {
			const position = css(ancestor, "position");
			const cause = cascade.explainAuthored(ancestor, position === "static" ? SHIFTING : PLACING);
			if (cause) return `${cause} (position: ${position})`;
		}
		return "";
	}
	function whyWide(element, cascade) {
		const { width } = element.getBoundingClientRect();
		const parent = layoutParent(element);
		const sizing = cascade.explainAuthored(element, [
			"width",
			"min-width",
			"flex-basis"
		]);
		if (!parent || width > parent.getBoundingClientRect().width + 1) {
			if (sizing) return joinCauses([sizing, explainContentBoxExtra(element)]);
			if (element.matches("img, video, canvas, svg, iframe")) return `it keeps its own width of ${px(width)}, with max-width: ${css(element, "max-width")}`;
			return whyContentIsWide(element, cascade);
		}
		for (const ancestor of selfAndAncestors(element).slice(1)) {
			if (ancestor.getBoundingClientRect().width <= viewport().width + 1) continue;
			const cause = cascade.explainAuthored(ancestor, ["width", "min-width"]);
			if (cause) return cause;
		}
		return joinCauses([sizing, /flex/.test(css(parent, "display")) ? `its row does not fit, with ${cascade.explain(parent, "flex-wrap")}` : whyPlaced(element, cascade)]) || "what comes before it pushes it there";
	}
	function offScreenFindings(element, cascade) {
		const box = element.getBoundingClientRect();
		const view = viewport();
		const clippers = clippersOf(element);
		const isOutside = (area) => areaOf(overlap(box, area)) === 0;
		const where = `it is at (${px(box.x)}, ${px(box.y)})`;
		const hiding = clippers.find(({ visibleArea }) => isOutside(visibleArea));
		if (hiding) {
			if (isOutside(hiding.reachableArea)) return [];
			return [finding("info", "off-screen", `${where}, scrolled out of view`, `${nameOf(hiding.element)} must be scrolled to show it`)];
		}
		const unclipped = clippers.map(({ visibleArea }) => visibleArea).reduce(overlap, box);
		const reach = isFixedToViewport(element) ? view : wholePageArea();
		if (isOutside(reach)) return [finding("error", "off-screen", `${where}, outside the ${sizeOf(view)} viewport, where no scrolling reaches`, whyPlaced(element, cascade) || "its place in the flow")];
		if (describeOverflow(unclipped, reach)) return [finding("warning", "off-screen", `${describeOverflow(unclipped, reach)} lie outside the viewport, where no scrolling reaches`, whyPlaced(element, cascade) || whyWide(element, cascade))];
		const column = boundedAlong(new DOMRect(-scrollX, 0, view.width, 0), { x: true });
		if (isOutside(column)) return [finding("error", "off-screen", `${where}, beside the ${sizeOf(view)} viewport`, whyWide(element, cascade))];
		if (describeOverflow(unclipped, column)) return [finding("warning", "overflow", `it overflows the ${px(view.width)} viewport by ${describeOverflow(unclipped, column)}`, whyWide(element, cascade))];
		if (!isOutside(view)) return [];
		return [finding("info", "off-screen", `${where}, ${box.y < 0 ? "above" : "below"} the ${sizeOf(view)} viewport`, whyPlaced(element, cascade) || "the page must be scrolled to show it")];
	}
	function isFixedToViewport(element) {
		return css(containersOf(element).at(-1) ?? element, "position") === "fixed";
	}
	function wholePageArea() {
		const { scrollWidth, scrollHeight } = pageScroller();
		const left = css(document.body ?? document.documentElement, "direction") === "rtl" ? viewport().width - scrollWidth : 0;
		return new DOMRect(left - scrollX, -scrollY, scrollWidth, scrollHeight);
	}
	function clipFindings(element, cascade) {
		let box = element.getBoundingClientRect();
		for (const { element: clipper, visibleArea, reachableArea } of clippersOf(element)) {
			const cut = describeOverflow(box, reachableArea);
			if (cut) {
				const isGone = areaOf(overlap(box, reachableArea)) === 0;
				const problem = `${nameOf(clipper)} (${sizeOf(clipper.getBoundingClientRect())}) cuts off ${isGone ? "all of it" : "part of it"}: it overflows by ${cut}`;
				const clipping = cascade.explainAuthored(clipper, [
					"overflow-x",
					"overflow-y",
					"contain"
				]) || cascade.explain(clipper, "overflow-x");
				const sizing = cascade.explainAuthored(element, [
					"width",
					"min-width",
					"height",
					...PLACING
				]);
				return [finding(isGone ? "error" : "warning", "clipped", problem, joinCauses([clipping, sizing]))];
			}
			if (describeOverflow(box, visibleArea)) box = clipper.getBoundingClientRect();
		}
		return [];
	}
	function spillFindings(element, cascade) {
		const parent = layoutParent(element);
		if (!parent || isOutOfFlow(element) || parent.matches("html, body")) return [];
		if (css(parent, "overflow") !== "visible" || css(parent, "display") === "inline") return [];
		const box = element.getBoundingClientRect();
		const room = parent.getBoundingClientRect();
		const sideways = describeOverflow(box, boundedAlong(room, { x: true }));
		const downwards = css(element, "display") === "inline" ? "" : describeOverflow(box, boundedAlong(room, { y: true }));
		if (!sideways && !downwards) return [];
		return [finding("warning", "overflow", `it overflows its parent ${nameOf(parent)} (${sizeOf(room)}) by ${[sideways, downwards].filter(Boolean).join(" and ")}`, sideways ? whyWide(element, cascade) : whyTall(element, parent, cascade))];
	}
	function contentFindings(element, cascade) {
		if (css(element, "display") === "inline" || element.matches("input, select, textarea")) return [];
		const scrolls = (property) => /auto|scroll/.test(css(element, property));
		const outcome = (property) => {
			if (scrolls(property)) return "must be scrolled to";
			return css(element, property) === "visible" ? "spills out" : `is cut off (${cascade.explain(element, property)})`;
		};
		const findings = [];
		const { scrollWidth, clientWidth } = element === document.body && css(element, "overflow-x") === "visible" ? document.scrollingElement ?? element : element;
		if (scrollWidth > clientWidth + 1) {
			const problem = `its content is ${px(scrollWidth)} wide in ${px(clientWidth)}, so ${px(scrollWidth - clientWidth)} ${outcome("overflow-x")}`;
			findings.push(finding(scrolls("overflow-x") ? "info" : "warning", "overflow", problem, whyContentIsWide(element, cascade)));
		}
		const { scrollHeight, clientHeight } = element;
		const limit = cascade.explainAuthored(element, [
			"height",
			"max-height",
			"-webkit-line-clamp"
		]);
		if (limit && scrollHeight > clientHeight + 2 && !scrolls("overflow-y") && !element.matches("html, body")) {
			const problem = `its content is ${px(scrollHeight)} tall in ${px(clientHeight)}, so ${px(scrollHeight - clientHeight)} ${outcome("overflow-y")}`;
			findings.push(finding("warning", "overflow", problem, limit));
		}
		if (!clientHeight && itemsOf(element).some((item) => css(item, "float") !== "none")) findings.push(finding("warning", "collapsed", "it has no height", "its children float; display: flow-root would contain them"));
		return findings;
	}
	function fixedOrStickyFindings(element, cascade) {
		const position = css(element, "position");
		const [container] = containersOf(element);
		if (position === "fixed" && container) return [finding("warning", "position", `position: fixed follows ${nameOf(container)}, not the viewport`, cascade.explain(container, containingProperty(container) ?? "transform"))];
		if (position !== "sticky") return [];
		if ([
			"top",
			"bottom",
			"left",
			"right"
		].every((side) => css(element, side) === "auto")) return [finding("warning", "position", "position: sticky never sticks", "none of top, bottom, left and right is set")];
		const scroller = clippersOf(element).find((clipper) => /hidden|auto|scroll/.test(css(clipper.element, "overflow")))?.element;
		if (!scroller || scroller.scrollHeight > scroller.clientHeight || scroller.scrollWidth > scroller.clientWidth) return [];
		return [finding("warning", "position", `position: sticky holds to ${nameOf(scroller)}, which does not scroll`, cascade.explain(scroller, "overflow-x"))];
	}
	function explainContentBoxExtra(element) {
		const added = [
			"padding-left",
			"padding-right",
			"border-left-width",
			"border-right-width"
		].reduce((sum, edge) => sum + cssNumber(element, edge), 0);
		if (!added || css(element, "box-sizing") !== "content-box") return "";
		return `box-sizing: content-box adds ${px(added)} of padding and border`;
	}
	function whyContentIsWide(element, cascade) {
		const { right } = element.getBoundingClientRect();
		const farthest = subtree(element, MAX_SEARCHED).slice(1).map((descendant) => ({
			descendant,
			box: descendant.getBoundingClientRect()
		})).filter(({ box }) => box.right > right + 1).sort((a, b) => b.box.right - a.box.right).find(({ descendant }) => clippersOf(descendant).every((clipper) => encloses(clipper.element, element)));
		if (farthest) {
			const { descendant, box } = farthest;
			return `${nameOf(descendant)} inside it is ${px(box.width)} wide, and ends ${px(box.right - right)} past its edge`;
		}
		if (css(element, "text-wrap-mode") === "nowrap") return `its text cannot wrap: ${cascade.explain(element, "text-wrap-mode")}`;
		return `its content cannot be broken any narrower (overflow-wrap: ${css(element, "overflow-wrap")})`;
	}
	function whyTall(element, parent, cascade) {
		const limit = cascade.explainAuthored(parent, ["height", "max-height"]);
		if (limit) return limit;
		if (css(element, "float") !== "none") return cascade.explain(element, "float");
		return whyPlaced(element, cascade) || "it is taller than its parent";
	}
	const NEUTRAL = {
		opacity: "1",
		transform: "none",
		translate: "none",
		rotate: "none",
		scale: "none",
		perspective: "none",
		filter: "none",
		"backdrop-filter": "none",
		"clip-path": "none",
		"mask-image": "none",
		"mix-blend-mode": "normal",
		isolation: "auto",
		"transform-style": "flat",
		"view-transition-name": "none",
		"content-visibility": "visible",
		"offset-path": "none"
	};
	function whyAbove(element, cover) {
		if (encloses(cover, element)) return `its ancestor ${nameOf(cover)} paints over it, through ::before or ::after or because of a negative z-index (it has ${describeLevel(element)})`;
		const lower = decidingLayer(element, cover);
		const upper = decidingLayer(cover, element);
		let why = `${nameOf(upper)} (${describeLevel(upper)}) is drawn above ${nameOf(lower)} (${describeLevel(lower)})`;
		const comesLater = lower.compareDocumentPosition(upper) & Node.DOCUMENT_POSITION_FOLLOWING;
		if (effectiveZIndex(lower) === effectiveZIndex(upper) && comesLater) why += ", and comes later in the document";
		if (lower !== element && makesContext(lower) && css(element, "z-index") !== "auto") why += `; z-index: ${css(element, "z-index")} on ${nameOf(element)} counts only inside the stacking context of ${nameOf(lower)}`;
		return why;
	}
	function coverFindings(element) {
		const MAX_COVERS = 3;
		const { covers, clickInterceptors } = coversAtPoints(element);
		const modal = [...document.querySelectorAll(":modal")].at(-1);
		if (modal && !encloses(modal, element) && !encloses(element, modal)) return [finding("error", "covered", `it is behind the modal ${nameOf(modal)}`, "a modal dialog makes the rest of the page inert")];
		return [...new Set(covers)].filter((cover) => cover !== void 0).slice(0, MAX_COVERS).map((cover) => {
			const count = covers.filter((other) => other === cover).length;
			const clicks = clickInterceptors.includes(cover) ? ", which takes its clicks" : "";
			const problem = `${nameOf(cover)} lies over it at ${count} of ${covers.length} points tested${clicks}`;
			return finding(covers[0] === cover ? "error" : "warning", "covered", problem, whyAbove(element, cover));
		});
	}
	function ineffectiveZIndexFindings(element, cascade) {
		if (css(element, "z-index") === "auto" || obeysZIndex(element)) return [];
		return [finding("warning", "no effect", "z-index does nothing, since the element has position: static", cascade.explain(element, "z-index"))];
	}
	function inspectStacking(element, rules) {
		const cascade = new Cascade(element, rules);
		const ancestors = selfAndAncestors(element).slice(1).filter(makesContext);
		return {
			subject: nameOf(element),
			findings: [...coverFindings(element), ...ineffectiveZIndexFindings(element, cascade)],
			measured: {
				position: css(element, "position"),
				"z-index": css(element, "z-index"),
				"makes a stacking context": makesContext(element) ? `yes: ${whyContext(element, cascade) || "the root"}` : "no",
				"ancestors that make one, nearest first": ancestors.map((ancestor) => {
					const why = ancestor === document.documentElement ? "the root" : whyContext(ancestor, cascade);
					return `${nameOf(ancestor)}: ${why}`;
				})
			}
		};
	}
	function obeysZIndex(element) {
		const parent = layoutParent(element);
		return css(element, "position") !== "static" || !!parent && /flex|grid/.test(css(parent, "display"));
	}
	function contextProperties(element) {
		if (css(element, "display") === "contents") return [];
		const properties = [];
		const hasZIndex = css(element, "z-index") !== "auto" && obeysZIndex(element);
		const position = css(element, "position");
		if (["fixed", "sticky"].includes(position) || hasZIndex && position !== "static") properties.push("position");
		if (hasZIndex) properties.push("z-index");
		for (const [property, neutral] of Object.entries(NEUTRAL)) {
			const value = css(element, property);
			if (value !== neutral && value !== "") properties.push(property);
		}
		if (/layout|paint|strict|content/.test(css(element, "contain"))) properties.push("contain");
		if (css(element, "will-change").split(", ").some((property) => property in NEUTRAL || [
			"position",
			"mask",
			"contain"
		].includes(property))) properties.push("will-change");
		if (css(element, "animation-name") !== "none" && animatesContext(element)) properties.push("animation-name");
		return properties;
	}
	function animatesContext(element) {
		const frames = element.getAnimations().flatMap(({ effect }) => effect instanceof KeyframeEffect ? effect.getKeyframes() : []);
		const hyphenated = (key) => key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
		return frames.some((frame) => Object.keys(frame).some((key) => hyphenated(key) in NEUTRAL));
	}
	function makesContext(element) {
		return element === document.documentElement || contextProperties(element).length > 0;
	}
	function describeLevel(element) {
		if (element.matches(":modal, :popover-open, :fullscreen")) return "in the top layer";
		return [...new Set([
			"position",
			"z-index",
			...contextProperties(element)
		])].map((property) => `${property}: ${css(element, property)}`).join("; ");
	}
	function decidingLayer(element, other) {
		const unshared = selfAndAncestors(element).filter((ancestor) => !encloses(ancestor, other));
		return unshared.findLast(makesContext) ?? unshared.find((ancestor) => css(ancestor, "position") !== "static") ?? element;
	}
	function effectiveZIndex(element) {
		if (!obeysZIndex(element)) return 0;
		return parseInt(css(element, "z-index")) || 0;
	}
	function isOpaqueEnough(element) {
		const hasPaint = element.matches("img, video, canvas, iframe") || css(element, "background-image") !== "none";
		return element.checkVisibility({ opacityProperty: true }) && (hasPaint || alphaOf(element, "background-color") >= .5);
	}
	function coversAtPoints(element) {
		const scrollBack = scrollTemporarilyTo(element);
		const points = pointsOn(element);
		const clickInterceptors = points.map((point) => stackAt(element, point).includes(element) ? interceptor(element, point) : void 0);
		const removeStyle = addTemporaryStyle(selfAndAncestors(element), "* { pointer-events: auto !important }");
		const covers = points.map((point, index) => {
			const stack = stackAt(element, point);
			const above = stack.slice(0, Math.max(0, stack.indexOf(element)));
			return clickInterceptors[index] ?? above.find((other) => !encloses(element, other) && !encloses(other, element) && isOpaqueEnough(other));
		});
		removeStyle();
		scrollBack();
		return {
			covers,
			clickInterceptors
		};
	}
	function whyContext(element, cascade) {
		return joinCauses(contextProperties(element).map((property) => cascade.explain(element, property).replace(` on ${nameOf(element)}`, "")));
	}
	const ALWAYS_SHOWN = [
		"display",
		"position",
		"box-sizing",
		"width",
		"height",
		"z-index",
		"color",
		"font-size"
	];
	const MIN_VISIBLE_OPACITY = .1;
	const MAX_INVISIBLE_CONTRAST = 1.1;
	const MAX_OVERRIDDEN_SHOWN = 3;
	function whyNotDrawn(element, cascade) {
		const outermostDisplayNone = selfAndAncestors(element).findLast((ancestor) => css(ancestor, "display") === "none");
		if (outermostDisplayNone) {
			if (!cascade.authored(outermostDisplayNone, "display")) {
				if (outermostDisplayNone.matches("[hidden]")) return `the hidden attribute on ${nameOf(outermostDisplayNone)} gives it display: none`;
				if (outermostDisplayNone.matches("dialog, [popover]")) return `${nameOf(outermostDisplayNone)} is not open, so it has display: none`;
			}
			return cascade.explain(outermostDisplayNone, "display");
		}
		if (css(element, "display") === "contents" || element.checkVisibility()) return "";
		const ancestors = selfAndAncestors(element).slice(1);
		const closedDetails = ancestors.find((ancestor) => ancestor.matches("details:not([open])"));
		if (closedDetails) return `${nameOf(closedDetails)} is not open`;
		const skipped = ancestors.find((ancestor) => css(ancestor, "content-visibility") === "hidden");
		if (skipped) return cascade.explain(skipped, "content-visibility");
		const unslotted = selfAndAncestors(element).find((ancestor) => ancestor.parentElement?.shadowRoot && !ancestor.assignedSlot);
		if (unslotted) return `no slot takes ${nameOf(unslotted)}`;
		return `${nameOf(parentOf(element) ?? element)} does not draw its children`;
	}
	function pointerFindings(element, cascade) {
		const inert = selfAndAncestors(element).find((ancestor) => ancestor.hasAttribute("inert"));
		if (inert) return [finding("warning", "pointer events", "it takes no input", `the inert attribute on ${nameOf(inert)}`)];
		if (css(element, "pointer-events") !== "none") return [];
		return [finding("warning", "pointer events", "clicks pass through it", cascade.explain(element, "pointer-events"))];
	}
	function diagnoseLayout(element, rules) {
		const cascade = new Cascade(element, rules);
		const notDrawn = whyNotDrawn(element, cascade);
		const { width, height } = element.getBoundingClientRect();
		const checks = [invisibilityFindings];
		if (width && height) checks.push(brokenImageOrInvisibleTextFindings, offScreenFindings, clipFindings, spillFindings, coverFindings);
		checks.push(contentFindings, fixedOrStickyFindings, pointerFindings, ineffectiveZIndexFindings, ineffectiveSizeFindings);
		const findings = notDrawn ? [finding("error", "hidden", "it is not drawn", notDrawn)] : checks.flatMap((check) => check(element, cascade));
		return {
			subject: nameOf(element),
			findings: [...findings, ...declarationFindings(element, cascade)],
			measured: {
				box: describeBox(element),
				viewport: sizeOf(viewport()),
				display: css(element, "display"),
				position: css(element, "position")
			}
		};
	}
	function computedLayout(element, rules, wanted) {
		const cascade = new Cascade(element, rules);
		const winners = [...cascade.declaredOn(element)].map(([longhand, [winner]]) => ({
			longhand,
			winner
		}));
		const authored = winners.map(({ winner }) => winner).filter(({ name, rule }) => !rule.isBrowsers && !name.startsWith("--"));
		const values = (wanted.length ? wanted.map(cssPropertyName) : [...new Set([...ALWAYS_SHOWN, ...authored.map(({ name }) => name)])]).map((name) => {
			const longhand = winners.find(({ winner }) => winner.name === name)?.longhand ?? name;
			return `${name}: ${css(element, name) || "(no value)"}${provenance(element, cascade, longhand)}`;
		});
		return {
			subject: nameOf(element),
			findings: declarationFindings(element, cascade),
			measured: {
				box: describeBox(element),
				margin: fourSides(element, "margin-*"),
				border: fourSides(element, "border-*-width"),
				padding: fourSides(element, "padding-*"),
				"computed values": values
			}
		};
	}
	function invisibilityFindings(element, cascade) {
		const chain = selfAndAncestors(element);
		const findings = [];
		if (css(element, "visibility") !== "visible") findings.push(finding("error", "hidden", "it keeps its space, but is invisible", cascade.explain(element, "visibility")));
		const opacity = chain.reduce((product, ancestor) => product * cssNumber(ancestor, "opacity"), 1);
		if (opacity < MIN_VISIBLE_OPACITY) {
			const faintest = chain.reduce((a, b) => cssNumber(b, "opacity") < cssNumber(a, "opacity") ? b : a);
			const problem = `it is transparent, with an opacity of ${rounded(opacity)} in all`;
			findings.push(finding("error", "hidden", problem, cascade.explain(faintest, "opacity")));
		}
		for (const ancestor of chain) {
			const property = emptyClipProperty(ancestor);
			if (property) findings.push(finding("error", "hidden", "it is clipped to nothing", cascade.explain(ancestor, property)));
		}
		const box = element.getBoundingClientRect();
		if ((!box.width || !box.height) && css(element, "display") !== "contents") {
			const showsContent = boxesOf(element).length > 0;
			findings.push(finding(showsContent ? "warning" : "error", "zero size", `its box is ${sizeOf(box)}`, whyZeroSize(element, cascade)));
		}
		return findings;
	}
	function emptyClipProperty(element) {
		if (/^rect\((0|1)px, (0|1)px, (0|1)px, (0|1)px\)$/.test(css(element, "clip")) && css(element, "position") !== "static") return "clip";
		if (/^(inset\(([5-9]\d%\)|.*100%)|circle\(0(px|%)?[ )])/.test(css(element, "clip-path"))) return "clip-path";
	}
	function whyZeroSize(element, cascade) {
		const scaledAway = selfAndAncestors(element).find((ancestor) => /^matrix\(0, 0,|^matrix\([^,]+, [^,]+, 0, 0,/.test(css(ancestor, "transform")) || /(^| )0( |$)/.test(css(ancestor, "scale")));
		if (scaledAway) return cascade.explainAuthored(scaledAway, ["transform"]) || cascade.explain(scaledAway, "scale");
		const size = element.getBoundingClientRect().width ? "height" : "width";
		return joinCauses([
			size,
			`max-${size}`,
			"font-size"
		].filter((property) => cascade.authored(element, property)).map((property) => cascade.explain(element, property))) || "nothing in its flow gives it a size";
	}
	function brokenImageOrInvisibleTextFindings(element, cascade) {
		if (element instanceof HTMLImageElement && element.complete && element.currentSrc && !element.naturalWidth) return [finding("error", "broken image", "its picture did not load", `${element.currentSrc} failed, or is no picture`)];
		const [text] = textsIn(element);
		const [point] = pointsOn(element);
		if (!text?.ranges.length || text.element !== element || !point) return [];
		const { ratio, foreground, background } = contrastOf(text);
		if (ratio > MAX_INVISIBLE_CONTRAST || mayUseDarkScheme()) return [];
		const chain = selfAndAncestors(element);
		const isPlainAncestor = (other) => chain.includes(other) && css(other, "background-image") === "none" && css(other, "opacity") === "1" && ["::before", "::after"].every((pseudo) => getComputedStyle(other, pseudo).content === "none");
		if (![...chain, ...stackAt(element, point)].every(isPlainAncestor)) return [];
		return [finding("error", "hidden", `its text is ${hexOf(foreground)} on ${hexOf(background)}`, cascade.explain(element, "color"))];
	}
	function mayUseDarkScheme() {
		const fromMetaTag = document.querySelector("meta[name=color-scheme i]")?.getAttribute("content") ?? "";
		return css(document.documentElement, "color-scheme").includes("dark") || fromMetaTag.includes("dark");
	}
	function unresolvedVariablesIn(element, value) {
		const missing = [];
		const uses = /var\(\s*(--[^\s,)]+)\s*/g;
		for (let use = uses.exec(value); use; use = uses.exec(value)) {
			const variable = use[1];
			const afterName = uses.lastIndex;
			const end = closingParenthesis(value, afterName);
			uses.lastIndex = end;
			if (css(element, variable)) continue;
			if (value[afterName] === ",") missing.push(...unresolvedVariablesIn(element, value.slice(afterName + 1, end)));
			else missing.push(variable);
		}
		return missing;
	}
	function closingParenthesis(text, start) {
		let depth = 1;
		for (let index = start; index < text.length; index++) {
			if (text[index] === "(") depth++;
			if (text[index] === ")") depth--;
			if (depth === 0) return index;
		}
		return text.length;
	}
	function declarationFindings(element, cascade) {
		return [...unresolvedVariableFindings(element, cascade), ...invalidDeclarationFindings(element, cascade)];
	}
	function unresolvedVariableFindings(element, cascade) {
		const findings = [];
		for (const ancestor of selfAndAncestors(element)) {
			const winners = new Set();
			for (const [property, [winner]] of cascade.declaredOn(ancestor)) if (!property.startsWith("--") && cascade.declarer(element, property) === ancestor) winners.add(winner);
			const inherited = ancestor === element ? "" : `, which it would inherit from ${nameOf(ancestor)},`;
			for (const declared of winners) for (const variable of new Set(unresolvedVariablesIn(ancestor, declared.value))) {
				const declarer = cascade.declarer(ancestor, variable);
				if (declarer && !cascade.winner(declarer, variable)?.value.trim()) continue;
				const why = declarer ? `${variable} has no value: ${cascade.explain(ancestor, variable)}` : `${variable} is not defined on the element or any ancestor`;
				const problem = `${textOf(declared)}${inherited} is thrown away`;
				findings.push(finding("error", "unresolved variable", problem, `${why}; it is used in ${sourceOf(declared.rule)}`));
			}
		}
		return findings;
	}
	function invalidDeclarationFindings(element, cascade) {
		const findings = [];
		for (const rule of cascade.rules.get(element) ?? []) {
			if (rule.isBrowsers) continue;
			for (const declaration of rule.declarations) {
				const isForOtherBrowser = /^[-*_]/.test(declaration.name) || /^-[a-z]/.test(declaration.value);
				if (declaration.isValid || isForOtherBrowser) continue;
				const problem = `the browser ignores ${textOf({
					...declaration,
					rule
				})}`;
				findings.push(finding("info", "invalid", problem, `it is not valid, in ${sourceOf(rule)}`));
			}
		}
		return findings;
	}
	function ineffectiveSizeFindings(element, cascade) {
		if (css(element, "display") !== "inline") return [];
		if (!(element instanceof HTMLElement) || element.matches("img, video, canvas, iframe, embed, object")) return [];
		const cause = cascade.explainAuthored(element, ["width", "height"]);
		return cause ? [finding("warning", "no effect", "a size does nothing with display: inline", cause)] : [];
	}
	function provenance(element, cascade, property) {
		const declarer = cascade.declarer(element, property);
		if (!declarer) return "";
		const [winner, ...losers] = cascade.declaredOn(declarer).get(property) ?? [];
		const cite = (declared) => `${textOf(declared)} in ${sourceOf(declared.rule)}`;
		let text = `, set by ${cite(winner)}`;
		if (declarer !== element) text += `, inherited from ${nameOf(declarer)}`;
		const overridden = losers.filter(({ rule }) => !rule.isBrowsers).slice(0, MAX_OVERRIDDEN_SHOWN);
		if (overridden.length) text += `; it overrides ${overridden.map(cite).join(", and ")}`;
		return text;
	}
	function cssPropertyName(name) {
		return name.startsWith("--") ? name : name.replace(/[A-Z]/g, "-$&").toLowerCase();
	}
	function fourSides(element, pattern) {
		return [
			"top",
			"right",
			"bottom",
			"left"
		].map((side) => css(element, pattern.replace("*", side))).join(" ");
	}
	const HIGHLIGHT = "webwitness-text";
	const OPERABLE = /^(button|link|checkbox|radio|switch|tab|menuitem.*|option|textbox|searchbox|combobox|listbox|slider|spinbutton)$/;
	const MIN_TARGET = 24;
	const COMFORTABLE_TARGET = 44;
	let undoSteps = [];
	function hideText(element) {
		const texts = textsIn(element);
		const scrollBack = scrollTemporarilyTo(element);
		const removeStyle = addTemporaryStyle(texts.map((text) => text.element), `::highlight(${HIGHLIGHT}) { color: transparent; text-shadow: none }`);
		CSS.highlights.set(HIGHLIGHT, new Highlight(...texts.flatMap(({ ranges }) => ranges)));
		undoSteps = [
			scrollBack,
			removeStyle,
			() => CSS.highlights.delete(HIGHLIGHT)
		];
	}
	function showText() {
		const steps = undoSteps;
		undoSteps = [];
		for (const undo of steps) undo();
	}
	async function checkAccessibility(element, rules, { role, name, png, area }) {
		const MAX_CONTRAST_FINDINGS = 5;
		const cascade = new Cascade(element, rules);
		const notDrawn = whyNotDrawn(element, cascade);
		if (notDrawn) {
			const hidden = finding("error", "hidden", "it is not drawn, so no one can use it", notDrawn);
			return {
				subject: nameOf(element),
				findings: [hidden],
				measured: {}
			};
		}
		const box = element.getBoundingClientRect();
		const covers = coverFindings(element);
		let backdrop;
		if (png && !covers.length) backdrop = {
			picture: await canvasOf(png),
			area: new DOMRect(box.x + area.x, box.y + area.y, area.width, area.height)
		};
		const contrasts = [];
		for (const text of textsIn(element)) contrasts.push(contrastOf(text, backdrop));
		contrasts.sort((a, b) => a.ratio / a.needed - b.ratio / b.needed);
		const failing = contrasts.filter(({ ratio, needed }) => ratio < needed).slice(0, MAX_CONTRAST_FINDINGS);
		const touchAdvice = OPERABLE.test(role) && Math.min(box.width, box.height) < COMFORTABLE_TARGET ? ` (${COMFORTABLE_TARGET}×${COMFORTABLE_TARGET} is advised for touch)` : "";
		return {
			subject: nameOf(element),
			findings: [
				...failing.map((contrast) => contrastFinding(contrast, cascade)),
				...semanticFindings(element, role, name),
				...targetSizeFindings(element, cascade, role),
				...pointerFindings(element, cascade),
				...covers
			],
			measured: {
				role,
				name: JSON.stringify(name),
				contrast: contrasts.length ? describeContrast(contrasts[0]) : "it has no text",
				"target size": `${sizeOf(box)}${touchAdvice}`,
				"pointer-events": css(element, "pointer-events")
			}
		};
	}
	function shownRatio({ ratio, needed }) {
		return `${(ratio < needed ? Math.min(ratio, needed - .01) : ratio).toFixed(2)}:1`;
	}
	function contrastFinding(contrast, cascade) {
		const { element, foreground, background, isSampled, needed } = contrast;
		const problem = `${shownRatio(contrast)} in ${nameOf(element)} (${hexOf(foreground)} on ${hexOf(background)}) fails WCAG AA, which needs ${needed}:1`;
		const against = isSampled ? "the worst of the pixels drawn behind it" : explainBackground(element, cascade);
		const opacityCauses = selfAndAncestors(element).filter((ancestor) => css(ancestor, "opacity") !== "1").map((ancestor) => cascade.explain(ancestor, "opacity"));
		const cause = joinCauses([`${cascade.explain(element, "color")}, against ${against}`, ...opacityCauses]);
		return finding(isDisabled(element) ? "info" : "error", "contrast", problem, cause);
	}
	function explainBackground(element, cascade) {
		const painter = selfAndAncestors(element).find((ancestor) => css(ancestor, "background-color") !== "rgba(0, 0, 0, 0)");
		return painter ? cascade.explain(painter, "background-color") : "the page's default background";
	}
	function describeContrast(contrast) {
		const { ratio, needed, isLarge, foreground, background } = contrast;
		const neededForAaa = isLarge ? 4.5 : 7;
		let level = "fails AA";
		if (ratio >= neededForAaa) level = "passes AA and AAA";
		else if (ratio >= needed) level = "passes AA";
		return `${shownRatio(contrast)}, ${hexOf(foreground)} on ${hexOf(background)}; ${level} for ${isLarge ? "large" : "normal"} text`;
	}
	function semanticFindings(element, role, name) {
		const isOperable = OPERABLE.test(role);
		const { tabIndex } = element;
		const findings = [];
		if ((isOperable || role === "image") && !name.trim()) findings.push(finding("error", "name", `this ${role} has no accessible name`, "it has no text, label, alt, aria-label or aria-labelledby"));
		const ariaHidden = selfAndAncestors(element).find((ancestor) => ancestor.matches("[aria-hidden=true]"));
		if (ariaHidden && tabIndex >= 0) findings.push(finding("error", "role", "it takes the focus, but screen readers are not told of it", `aria-hidden on ${nameOf(ariaHidden)}`));
		if (isClickableWithoutRole(element)) findings.push(finding("warning", "role", "it is made to be clicked, but has no such role", "it is not a <button> or a link, and has no role attribute"));
		if (isOperable && element.hasAttribute("role") && !element.hasAttribute("tabindex") && tabIndex < 0 && !/option|menuitem/.test(role)) findings.push(finding("warning", "keyboard", "the keyboard cannot reach it", `role="${role}" without tabindex`));
		return findings;
	}
	function isClickableWithoutRole(element) {
		return !selfAndAncestors(element).some((ancestor) => ancestor.matches("a[href], button, label, summary, input, select, [role]")) && (element.hasAttribute("onclick") || css(element, "cursor") === "pointer");
	}
	function targetSizeFindings(element, cascade, role) {
		if (!OPERABLE.test(role) && !isClickableWithoutRole(element)) return [];
		const box = element.getBoundingClientRect();
		const isInSentence = css(element, "display") === "inline" && element.parentElement?.textContent?.trim() !== element.textContent?.trim();
		if (Math.min(box.width, box.height) >= MIN_TARGET || isInSentence) return [];
		const problem = `${sizeOf(box)} is smaller than the ${MIN_TARGET}×${MIN_TARGET} of WCAG AA`;
		const sizing = cascade.explainAuthored(element, [
			"width",
			"height",
			"font-size"
		]);
		if (sizing) return [finding("warning", "target size", problem, sizing)];
		if (cascade.authored(element, "padding-top")) return [finding("warning", "target size", problem, cascade.explain(element, "padding-top"))];
		if (element.matches("input, button, select")) return [finding("info", "target size", problem, "the browser's own size, which WCAG excepts")];
		return [finding("warning", "target size", problem, "its content is all that sizes it")];
	}
	const MAX_ITEMS = 24;
	const FLEX_PROPERTIES = [
		"flex-direction",
		"flex-wrap",
		"justify-content",
		"align-items",
		"gap"
	];
	const GRID_PROPERTIES = [
		"grid-template-columns",
		"grid-template-rows",
		"grid-template-areas",
		"grid-auto-flow",
		"justify-items",
		"align-items",
		"gap"
	];
	function debugFlexGrid(element, rules) {
		const cascade = new Cascade(element, rules);
		const container = [element, layoutParent(element)].find(isFlexOrGrid);
		const ineffective = ineffectivePropertyFindings(element, cascade);
		if (!container) {
			const measured = {
				display: css(element, "display"),
				container: "neither it nor its parent is a flex or grid container"
			};
			return {
				subject: nameOf(element),
				findings: ineffective,
				measured
			};
		}
		const isFlex = css(container, "display").includes("flex");
		const items = itemsOf(container);
		const findings = isFlex ? flexFindings(container, items, cascade) : gridFindings(container, items, cascade);
		const measured = {
			container: `${nameOf(container)}, ${describeBox(container)}`,
			display: css(container, "display")
		};
		for (const property of isFlex ? FLEX_PROPERTIES : GRID_PROPERTIES) measured[property] = css(container, property);
		const itemProperties = isFlex ? [
			"flex-grow",
			"flex-shrink",
			"flex-basis",
			"min-width"
		] : ["grid-column", "grid-row"];
		const lines = items.slice(0, MAX_ITEMS).map((item) => {
			const values = itemProperties.map((property) => `${property}: ${css(item, property)}`);
			return `${nameOf(item)}: ${describeBox(item)}; ${values.join("; ")}`;
		});
		if (items.length > MAX_ITEMS) lines.push(`and ${items.length - MAX_ITEMS} more`);
		measured[`items (${items.length})`] = lines;
		return {
			subject: nameOf(element),
			findings: [...findings, ...ineffective],
			measured
		};
	}
	function isFlexOrGrid(element) {
		return !!element && /flex|grid/.test(css(element, "display"));
	}
	function specifiedValue(element, property) {
		return String(element.computedStyleMap().get(property));
	}
	function listOf(items) {
		return items.slice(0, 4).map(nameOf).join(", ") + (items.length > 4 ? ", …" : "");
	}
	function hasContentMinimum(item, size) {
		return specifiedValue(item, `min-${size}`) === "auto" && /visible|clip/.test(css(item, "overflow"));
	}
	function flexFindings(container, items, cascade) {
		const size = css(container, "flex-direction").startsWith("row") ? "width" : "height";
		const findings = overflowFindings(container, items, size, () => whyFlexOverflows(container, items, size, cascade));
		for (const item of items.slice(0, MAX_ITEMS)) {
			const wanted = specifiedValue(item, css(item, "flex-basis") === "auto" ? size : "flex-basis");
			if (!wanted.endsWith("px") || cssNumber(item, size) >= parseFloat(wanted) - 1) continue;
			const problem = `${nameOf(item)} asks for a ${size} of ${wanted} and is shrunk to ${px(cssNumber(item, size))}`;
			const cause = `flex-shrink: ${css(item, "flex-shrink")}, in a container that is too small, with flex-wrap: ${css(container, "flex-wrap")}`;
			findings.push(finding("warning", "shrunk", problem, cause));
		}
		const gridOnly = cascade.explainAuthored(container, [
			"grid-template-columns",
			"grid-template-rows",
			"justify-items"
		]);
		if (gridOnly) findings.push(finding("warning", "no effect", "grid properties do nothing in a flex container", gridOnly));
		return findings;
	}
	function overflowFindings(container, items, size, explain) {
		const box = container.getBoundingClientRect();
		const room = boundedAlong(box, {
			x: size === "width",
			y: size === "height"
		});
		const last = items.findLast((item) => describeOverflow(item.getBoundingClientRect(), room));
		if (!last) return [];
		const problem = `the items overflow the container's ${px(box[size])} by ${describeOverflow(last.getBoundingClientRect(), room)}`;
		return [finding(/auto|scroll/.test(css(container, "overflow")) ? "info" : "error", "overflow", problem, explain())];
	}
	function whyFlexOverflows(container, items, size, cascade) {
		const minimum = `min-${size}`;
		const causes = [];
		const rigid = items.filter((item) => css(item, "flex-shrink") === "0");
		if (rigid.length) causes.push(`flex-shrink: 0 on ${listOf(rigid)}`);
		const atMinimum = items.filter((item) => cssNumber(item, minimum) > 0 && cssNumber(item, size) <= cssNumber(item, minimum) + 1);
		if (atMinimum.length) causes.push(`${minimum}: ${css(atMinimum[0], minimum)} on ${listOf(atMinimum)}`);
		const largest = largestWithContentMinimum(items.filter((item) => !rigid.includes(item)), size);
		if (largest) causes.push(`${minimum}: auto keeps ${nameOf(largest)} at its content's ${px(cssNumber(largest, size))}, which ${minimum}: 0 would lift`);
		if (css(container, "flex-wrap") === "nowrap") causes.push(cascade.explain(container, "flex-wrap"));
		return joinCauses(causes);
	}
	function largestWithContentMinimum(items, size) {
		return items.filter((item) => hasContentMinimum(item, size)).sort((a, b) => cssNumber(b, size) - cssNumber(a, size))[0];
	}
	function gridFindings(container, items, cascade) {
		const findings = overflowFindings(container, items, "width", () => whyGridOverflows(container, items, cascade));
		findings.push(...implicitTrackFindings(container, items));
		for (const [index, item] of items.slice(0, MAX_ITEMS).entries()) findings.push(...unknownAreaFindings(container, item), ...overlapFindings(item, items.slice(0, index)));
		return findings;
	}
	function whyGridOverflows(container, items, cascade) {
		const cause = cascade.explain(container, "grid-template-columns");
		const bareTracks = specifiedValue(container, "grid-template-columns").replace(/minmax\([^)]*\)/g, "");
		const widest = largestWithContentMinimum(items, "width");
		if (!widest || !/fr|auto\b(?!-)|none/.test(bareTracks)) return cause;
		return `${cause}; min-width: auto keeps ${nameOf(widest)} at its content's ${px(cssNumber(widest, "width"))}, which minmax(0, 1fr) would lift`;
	}
	function implicitTrackFindings(container, items) {
		const template = specifiedValue(container, "grid-template-columns");
		if (/none|auto-fi|subgrid/.test(template) || !css(container, "grid-auto-flow").startsWith("row")) return [];
		const declared = countTracks(template.replace(/repeat\((\d+), ((?:[^()]|\([^()]*\))*)\)/g, (_, count, list) => `${list} `.repeat(Number(count))));
		const extra = countTracks(css(container, "grid-template-columns")) - declared;
		if (extra <= 0) return [];
		const placements = items.filter((item) => css(item, "grid-column") !== "auto").slice(0, 4).map((item) => `grid-column: ${css(item, "grid-column")} on ${nameOf(item)}`);
		return [finding("warning", "implicit tracks", `the grid has ${extra} more columns than its template's ${declared}`, joinCauses(placements))];
	}
	function countTracks(list) {
		return list.replace(/\[.*?\]/g, "").replace(/\w+\([^()]*\)/g, "track").trim().split(/\s+/).length;
	}
	function unknownAreaFindings(container, item) {
		const area = css(item, "grid-column-start");
		if (area === "auto" || !/^[a-z_][\w-]*$/i.test(area)) return [];
		const areas = css(container, "grid-template-areas");
		if (`${areas} ${specifiedValue(container, "grid-template-columns")} ${specifiedValue(container, "grid-template-rows")}`.split(/[\s"[\]]+/).some((name) => name === area || `${name}-start` === area || name === `${area}-start`)) return [];
		const cause = `it names "${area}", and grid-template-areas is ${areas}`;
		return [finding("error", "unknown area", `${nameOf(item)} is placed outside the template`, cause)];
	}
	function overlapFindings(item, earlierItems) {
		const other = earlierItems.find((earlier) => {
			const shared = overlap(item.getBoundingClientRect(), earlier.getBoundingClientRect());
			return shared.width > 1 && shared.height > 1;
		});
		if (!other) return [];
		const areas = [item, other].map((placed) => `grid-area: ${css(placed, "grid-area")} and width: ${css(placed, "width")} on ${nameOf(placed)}`);
		return [finding("warning", "overlap", `${nameOf(item)} overlaps ${nameOf(other)}`, joinCauses(areas))];
	}
	function ineffectivePropertyFindings(element, cascade) {
		const findings = [];
		if (!isFlexOrGrid(element)) {
			const cause = cascade.explainAuthored(element, [
				"flex-direction",
				"flex-wrap",
				"justify-content",
				"align-items",
				"row-gap",
				"grid-template-columns"
			]);
			if (cause) findings.push(finding("warning", "no effect", `it is no flex or grid container, having ${cascade.explain(element, "display")}`, cause));
		}
		const parent = layoutParent(element);
		if (parent && !isFlexOrGrid(parent)) {
			const cause = cascade.explainAuthored(element, [
				"flex-grow",
				"flex-basis",
				"order",
				"grid-column-start",
				"grid-row-start"
			]);
			if (cause) findings.push(finding("warning", "no effect", `it is no flex or grid item, its parent having ${cascade.explain(parent, "display")}`, cause));
		}
		return findings;
	}
	const CONTROLS = `a[href], button, input:not([type=hidden]), select, textarea, summary, [role=button], [role=link], [role=checkbox],
  [role=radio], [role=switch], [role=tab], [role^=menuitem], [role=option], [role=combobox], [role=textbox], [role=slider]`;
	const MODALS = ":modal, [aria-modal=true]";
	const POPUPS = `dialog[open], :popover-open, [role$=dialog], [role=menu], [role=listbox], [role=tooltip], [role=alert], [role=status],
  [class*=dropdown-menu], [class*=popover i], [class*=datepicker i], [class*=cookie i], [id*=cookie i], [class*=consent i]`;
	const SLIDING = /carousel|slide|swiper|slick|splide|marquee|ticker|gallery|scroll|virtual|(^| )ps( |$)|tabs|monaco|leaflet|viewport/i;
	const DRAWERS = /drawer|sidebar|side-?nav|off-?canvas|menu|nav|sheet|flyout|collaps|accordion|toast|snackbar|closed|hidden/i;
	const TINY_SIDE = 4;
	function isShown(element) {
		const { width, height } = element.getBoundingClientRect();
		const isClippedAway = (ancestor) => isOutOfFlow(ancestor) && css(ancestor, "clip") !== "auto" || /^inset\((50|100)%/.test(css(ancestor, "clip-path"));
		return Math.min(width, height) > TINY_SIDE && element.checkVisibility({
			visibilityProperty: true,
			opacityProperty: true
		}) && !selfAndAncestors(element).some(isClippedAway);
	}
	function isDeliberatelyInactive(element) {
		if (!isShown(element) || isDisabled(element)) return true;
		const ancestors = selfAndAncestors(element);
		if (ancestors.some((ancestor) => ancestor.ariaHidden === "true" || ancestor.hasAttribute("inert") || ancestor.ariaBusy === "true")) return true;
		if (ancestors.some((ancestor) => ancestor.matches(POPUPS))) return false;
		const modal = [...document.querySelectorAll(MODALS)].findLast((candidate) => isShown(candidate) && pointsOn(candidate).length > 0);
		return !!modal && !encloses(modal, element);
	}
	function coversOnPurpose(cover, element) {
		return selfAndAncestors(cover).some((ancestor) => ancestor.matches(POPUPS) && isOpenPopupWithout(ancestor, element)) || isReplacementToolbar(cover, element) || isPartOfSameWidget(cover, element) || isBackdropInUse(cover, element);
	}
	function isLoading(cover) {
		const isSpinner = (part) => /loader|loading|spin|progressbar|\b(sync|refresh)\b/i.test(purposeHintsOf(part)) && isShown(part);
		return isShown(cover) && subtree(cover, 30).some(isSpinner);
	}
	function clipsOnPurpose(element, clipper) {
		const frame = clipper.getBoundingClientRect();
		const box = element.getBoundingClientRect();
		const ancestors = selfAndAncestors(element);
		const between = ancestors.slice(0, ancestors.indexOf(clipper));
		const upToClipper = [...between, clipper];
		const isCollapsed = Math.min(frame.width, frame.height) <= TINY_SIDE;
		const hasEllipsis = upToClipper.some((part) => css(part, "text-overflow") === "ellipsis" || css(part, "-webkit-line-clamp") !== "none");
		const expandsOrFades = /height|width/.test(css(clipper, "transition-property")) || css(clipper, "mask-image") !== "none";
		const isAnimated = between.some((part) => part.getAnimations().length > 0);
		if (isCollapsed || hasEllipsis || expandsOrFades || isAnimated) return true;
		if (box.left < frame.left - 1 || box.right > frame.right + 1) {
			if (between.some((part) => isSlide(part, frame))) return true;
			if ([...between.slice(-2), ...selfAndAncestors(clipper).slice(0, 3)].some((part) => !part.matches("html, body") && SLIDING.test(purposeHintsOf(part)))) return true;
		} else if (/scroll|virtual|carousel|collaps|(^| )ps( |$)/i.test(purposeHintsOf(clipper))) return true;
		return hasClosedToggle(upToClipper) || isOffScreenOnPurpose(element, frame);
	}
	function isOffScreenOnPurpose(element, frame) {
		const outside = selfAndAncestors(element).filter((ancestor) => {
			const { width, height } = overlap(ancestor.getBoundingClientRect(), frame);
			return Math.min(width, height) <= 1;
		});
		if (!outside.length) return false;
		return element.matches("a[href^=\"#\"], [tabindex=\"-1\"], [type=checkbox], [type=radio], [type=file]") || outside.some((ancestor) => /skip|sr-only|visually|screen-?reader|offscreen/i.test(purposeHintsOf(ancestor))) || outside.slice(1).some((ancestor) => isDrawer(ancestor, frame)) || hasClosedToggle(outside);
	}
	function purposeHintsOf(element) {
		const attributes = [
			"class",
			"id",
			"role",
			"aria-roledescription"
		].map((name) => element.getAttribute(name) ?? "");
		return [element.localName, ...attributes].join(" ");
	}
	function isOpenPopupWithout(popup, element) {
		return isShown(popup) && !encloses(popup, element) && !!popup.textContent?.trim() && pointsOn(popup).length > 0;
	}
	function isReplacementToolbar(cover, element) {
		if (!selfAndAncestors(element).slice(1, 4).some((ancestor) => /toolbar|action/i.test(purposeHintsOf(ancestor)))) return false;
		return selfAndAncestors(cover).some((bar) => /toolbar|action-?bar/i.test(purposeHintsOf(bar)) && !encloses(bar, element) && isShown(bar) && !!bar.querySelector("a[href], button, input:not([type=hidden]), select, textarea, summary, [role=button], [role=link], [role=checkbox],\n  [role=radio], [role=switch], [role=tab], [role^=menuitem], [role=option], [role=combobox], [role=textbox], [role=slider]"));
	}
	function isPartOfSameWidget(cover, element) {
		if (cover.matches("label")) return true;
		if (cover.matches("input, select") && !isShown(cover)) return true;
		if (element.matches("a") && cover.closest("a")?.getAttribute("href") === element.getAttribute("href")) return true;
		const shared = selfAndAncestors(element).slice(1, 4).filter((ancestor) => encloses(ancestor, cover));
		const isFieldWrapper = (ancestor) => /select|combo|field|input|picker|switch|check|slider/i.test(purposeHintsOf(ancestor)) && ancestor.getBoundingClientRect().height < 100;
		if (element.matches("input") && shared.some(isFieldWrapper)) return true;
		return shared.some((ancestor) => /carousel|slide|swiper|gallery|stack|avatar/i.test(purposeHintsOf(ancestor)));
	}
	function isBackdropInUse(cover, element) {
		const isSeparateOverlay = (other) => isOutOfFlow(other) && !encloses(other, element);
		const layer = selfAndAncestors(cover).findLast(isSeparateOverlay) ?? cover;
		const previous = layer.previousElementSibling;
		if (!(fillsViewport(layer) || !!previous && css(previous, "position") === "fixed" && fillsViewport(previous))) return false;
		if ([...document.querySelectorAll(POPUPS)].some((popup) => isOpenPopupWithout(popup, element))) return true;
		return [
			layer,
			layer.nextElementSibling,
			previous
		].filter((other) => other !== null).filter(isSeparateOverlay).some((other) => subtree(other, 500).some(isUsableControl));
	}
	function fillsViewport(element) {
		const view = viewport();
		return areaOf(overlap(element.getBoundingClientRect(), view)) > .8 * view.width * view.height;
	}
	function isUsableControl(element) {
		if (!element.matches("a[href], button, input:not([type=hidden]), select, textarea, summary, [role=button], [role=link], [role=checkbox],\n  [role=radio], [role=switch], [role=tab], [role^=menuitem], [role=option], [role=combobox], [role=textbox], [role=slider]") || !isShown(element) || element.closest("header, [role=banner]")) return false;
		return pointsOn(element).some((point) => !interceptor(element, point));
	}
	function isSlide(element, frame) {
		const { width, top } = element.getBoundingClientRect();
		if (width <= frame.width / 5 || element.matches(`td, th, a[href], button, input:not([type=hidden]), select, textarea, summary, [role=button], [role=link], [role=checkbox],
  [role=radio], [role=switch], [role=tab], [role^=menuitem], [role=option], [role=combobox], [role=textbox], [role=slider]`)) return false;
		return [element.previousElementSibling, element.nextElementSibling].some((sibling) => {
			if (sibling?.localName !== element.localName) return false;
			const box = sibling.getBoundingClientRect();
			return Math.abs(box.width - width) < 2 && Math.abs(box.top - top) < 2;
		});
	}
	function isDrawer(element, frame) {
		if (parseFloat(css(element, "transition-duration")) > 0 && /transform|translate|left|right|top|bottom|margin|inset|all/.test(css(element, "transition-property"))) return true;
		if (!element.matches("aside, [role$=dialog]") && !DRAWERS.test(purposeHintsOf(element))) return false;
		const box = element.getBoundingClientRect();
		return box.right <= frame.left + 1 || box.left >= frame.right - 1 || css(element, "transform") !== "none" || css(element, "position") === "fixed";
	}
	function hasClosedToggle(parts) {
		for (const toggle of document.querySelectorAll("[aria-expanded=false]")) if (parts.some((part) => part.id && toggle.getAttribute("aria-controls") === part.id)) return true;
		const outermost = parts[parts.length - 1];
		return [outermost.previousElementSibling, outermost.nextElementSibling].some((sibling) => {
			if (!sibling) return false;
			return sibling.ariaExpanded === "false" || /^(read|show|see) (more|all)/i.test(sibling.textContent?.trim() ?? "");
		});
	}
	const KINDS = [
		"covered",
		"clipped",
		"off-screen",
		"unreadable",
		"broken image",
		"cut-off",
		"pointer events",
		"sideways scrolling"
	];
	const MAX_FAULTS = 30;
	const MAX_CONTROLS_TESTED = 3e3;
	const USABLE_SIDE = 40;
	const WARNING_CONTRAST = 1.6;
	const ERROR_CONTRAST = 1.3;
	let openFaults = [];
	let closedFaults = [];
	let suspectedCover;
	function suspectCover(element) {
		suspectedCover = element;
	}
	function examine(element, kind) {
		if (!(element.matches("a[href], button, input:not([type=hidden]), select, textarea, summary, [role=button], [role=link], [role=checkbox],\n  [role=radio], [role=switch], [role=tab], [role^=menuitem], [role=option], [role=combobox], [role=textbox], [role=slider]") || css(element, "cursor") === "pointer" || kind === "cut-off" || kind === "unreadable") || isDeliberatelyInactive(element)) return;
		addFault(kind, element, {
			covered: coverFault,
			clipped: clipFault,
			"off-screen": offScreenFault,
			"cut-off": cutTextFault,
			unreadable: contrastFault
		}[kind](element));
	}
	function closeExamination(page) {
		const all = allElements();
		const controls = all.filter((element) => element.matches(CONTROLS));
		for (const control of controls.slice(0, MAX_CONTROLS_TESTED)) {
			suspectedCover = void 0;
			const ignoresPointer = css(control, "pointer-events") === "none";
			const fault = ignoresPointer ? pointerEventsFault(control) : coverFault(control);
			if (fault && !isDeliberatelyInactive(control)) addFault(ignoresPointer ? "pointer events" : "covered", control, fault);
		}
		for (const element of all) if (element instanceof HTMLImageElement) addFault("broken image", element, imageFault(element));
		const sideways = sidewaysScrollingFault(page, all);
		if (sideways) addFault("sideways scrolling", sideways.element, sideways.fault);
		const isRedundant = ({ kind, key }) => kind === "cut-off" && openFaults.some((other) => other.kind === "clipped" && other.key === key);
		const rank = ({ kind, severity }) => KINDS.indexOf(kind) + (severity === "error" ? 0 : KINDS.length);
		closedFaults = openFaults.filter((fault) => !isRedundant(fault)).sort((a, b) => rank(a) - rank(b)).slice(0, MAX_FAULTS);
		openFaults = [];
		return closedFaults.length;
	}
	function faultElement(_page, index, party) {
		return closedFaults[index][party] ?? null;
	}
	function explainFault(_page, index, [ownRules, culpritRules]) {
		const { severity, kind, element, culprit, problem, cause, others } = closedFaults[index];
		let text = kind === "sideways scrolling" ? problem : `${quotedCaption(element)}${problem}`;
		if (others.size) text += `; likewise ${[...others].slice(0, 3).map(selectorOf).join(", ")}`;
		if (others.size > 3) text += " and others";
		const why = cause(new Cascade(element, ownRules), new Cascade(culprit ?? element, culpritRules));
		return {
			...finding(severity, kind, text, why),
			selector: selectorOf(element)
		};
	}
	function quotedCaption(element) {
		const words = ((element instanceof HTMLElement ? element.innerText : "") || element.ariaLabel || "").replace(/\s+/g, " ").trim();
		if (!words) return "";
		return `${JSON.stringify(words.length > 40 ? `${words.slice(0, 39)}…` : words)} `;
	}
	function addFault(kind, element, fault) {
		if (!fault) return;
		const listed = openFaults.find((other) => other.kind === kind && other.key === fault.key);
		if (!listed) {
			openFaults.push({
				...fault,
				kind,
				element,
				others: new Set()
			});
			return;
		}
		if (listed.element === element) return;
		if (listed.severity !== "error" && fault.severity === "error") {
			listed.others.add(listed.element);
			Object.assign(listed, fault, { element });
		} else listed.others.add(element);
	}
	function styleKeyOf(element) {
		const classes = element.getAttribute("class");
		return classes && !element.getAttribute("id") ? `${element.localName} ${classes}` : element;
	}
	function selectorOf(element) {
		const root = rootOf(element);
		let selector = selectorAmongSiblings(element);
		let ancestor = element.parentElement;
		while (ancestor && root.querySelectorAll(selector).length > 1) {
			selector = `${selectorAmongSiblings(ancestor)} > ${selector}`;
			ancestor = ancestor.parentElement;
		}
		return root instanceof ShadowRoot ? `${selectorOf(root.host)} >> ${selector}` : selector;
	}
	function selectorAmongSiblings(element) {
		const id = element.getAttribute("id");
		const classes = [...element.classList].slice(0, 2).map((name) => `.${CSS.escape(name)}`);
		const selector = id ? `#${CSS.escape(id)}` : CSS.escape(element.localName) + classes.join("");
		const siblings = [...element.parentNode?.children ?? []];
		return siblings.filter((sibling) => sibling.matches(selector)).length > 1 ? `${selector}:nth-child(${siblings.indexOf(element) + 1})` : selector;
	}
	function pinnedAncestorOf(element, scrolled) {
		return selfAndAncestors(element).find((ancestor) => /fixed|sticky/.test(css(ancestor, "position")) && !encloses(ancestor, scrolled));
	}
	function coverFault(element) {
		const found = permanentCover(element);
		if (!found || css(element, "pointer-events") === "none" || coversOnPurpose(found.cover, element)) return void 0;
		const { cover, testablePoints } = found;
		const freePoints = testablePoints.filter((point) => !interceptor(element, point)).length;
		if (freePoints > testablePoints.length / 2) return void 0;
		const culprit = selfAndAncestors(cover).findLast((ancestor) => css(ancestor, "position") !== "static" && !encloses(ancestor, element)) ?? cover;
		const showsLoading = isLoading(culprit);
		const effect = showsLoading ? "shows that something is loading" : "takes its clicks";
		return {
			severity: freePoints || showsLoading ? "warning" : "error",
			problem: `is ${freePoints ? "mostly " : ""}under ${selectorOf(culprit)}, which ${effect}`,
			key: culprit,
			culprit,
			cause: (_own, culprits) => joinCauses([culprits.explainAuthored(culprit, [
				"position",
				"z-index",
				"margin-top"
			]), whyAbove(element, cover)])
		};
	}
	function permanentCover(element) {
		const points = pointsOn(element);
		const box = element.getBoundingClientRect();
		const showsMost = (area) => overlap(box, area).height > box.height / 2;
		const isInView = points.length > 0 && showsMost(viewport()) && clippersOf(element).every(({ visibleArea }) => showsMost(visibleArea));
		const candidate = isInView ? interceptor(element, points[0]) : plausibleSuspectedCover(element);
		if (isInView && !candidate) return void 0;
		if (candidate && !pinnedAncestorOf(candidate, element)) return {
			cover: candidate,
			testablePoints: isInView ? points : []
		};
		const cover = pinnedCover(element);
		return cover ? {
			cover,
			testablePoints: []
		} : void 0;
	}
	function plausibleSuspectedCover(element) {
		const cover = suspectedCover;
		if (!cover || !isOutOfFlow(cover) || encloses(cover, element)) return void 0;
		if (css(cover, "pointer-events") === "none" || css(cover, "clip-path") !== "none") return void 0;
		return clippingOf(element).share > .5 ? cover : void 0;
	}
	function pinnedCover(element) {
		const box = element.getBoundingClientRect();
		const view = viewport();
		const clippers = clippersOf(element);
		const ancestors = clippers.map((clipper) => clipper.element);
		if (!isFixedToViewport(element)) ancestors.push(pageScroller());
		const scrollers = ancestors.filter((ancestor) => isUserScrollable(ancestor, "y"));
		const roomToRise = scrollers.reduce((sum, { scrollHeight, clientHeight, scrollTop }) => sum + (scrollHeight - clientHeight - scrollTop), 0);
		const roomToSink = scrollers.reduce((sum, { scrollTop }) => sum + scrollTop, 0);
		const x = box.x + box.width / 2;
		const y = box.y + box.height / 2;
		const highest = Math.max(1, y - roomToRise);
		const lowest = Math.min(view.height - 1, y + roomToSink);
		if (!box.width || highest > lowest || x < 0 || x > view.width) return void 0;
		if (clippers.some(({ visibleArea }) => x < visibleArea.left || x > visibleArea.right)) return void 0;
		let cover;
		for (const share of [
			.5,
			0,
			1,
			.25,
			.75
		]) {
			const hit = document.elementFromPoint(x, highest + (lowest - highest) * share);
			const pinned = hit && pinnedAncestorOf(hit, element);
			if (!pinned) return void 0;
			if (css(pinned, "position") === "sticky" && highest < lowest) return void 0;
			cover ??= hit;
		}
		return cover;
	}
	function whyClipped(element, clipper, cascade) {
		const causes = [cascade.explainAuthored(clipper, [
			"overflow-x",
			"overflow-y",
			"contain",
			"height",
			"max-height",
			"width"
		])];
		const positioned = selfAndAncestors(element).find((ancestor) => isOutOfFlow(ancestor) && encloses(clipper, ancestor) && ancestor !== clipper);
		if (positioned) causes.push(cascade.explainAuthored(positioned, ["position"]));
		return joinCauses(causes) || cascade.explain(clipper, "overflow-y");
	}
	function clipFault(element) {
		const { clipper, share } = clippingOf(element);
		if (share > .6) return offScreenFault(element);
		const shown = overlap(element.getBoundingClientRect(), clipper.getBoundingClientRect());
		if (clipsOnPurpose(element, clipper) || Math.min(shown.width, shown.height) > USABLE_SIDE) return void 0;
		return {
			severity: share < .25 ? "error" : "warning",
			problem: `is ${share ? "mostly" : "wholly"} cut off by ${selectorOf(clipper)}, which no person can scroll`,
			key: styleKeyOf(clipper),
			cause: (own) => whyClipped(element, clipper, own)
		};
	}
	function scrollableAreaFor(element) {
		const view = viewport();
		if (isFixedToViewport(element)) return view;
		const { x, width } = isUserScrollable(pageScroller(), "x") ? wholePageArea() : view;
		const { y, height } = isUserScrollable(pageScroller(), "y") ? wholePageArea() : view;
		return new DOMRect(x, y, width, height);
	}
	function offScreenFault(element) {
		const box = element.getBoundingClientRect();
		const view = viewport();
		const reach = scrollableAreaFor(element);
		const reachable = overlap(box, reach);
		if (Math.min(reachable.width, reachable.height) > 4 || clippersOf(element).length || isOffScreenOnPurpose(element, reach) || !view.height) return;
		const problem = `is at (${px(box.x)}, ${px(box.y)}), where no scrolling reaches`;
		const page = pageScroller();
		if (!isUserScrollable(page, "y") && !isFixedToViewport(element) && box.top >= view.height - 4) {
			if (window !== top || pinnedCover(document.body)) return void 0;
			const scrollLocker = css(page, "overflow") === "visible" ? document.body : page;
			return {
				severity: "error",
				problem,
				key: scrollLocker,
				cause: (own) => own.explain(scrollLocker, "overflow-y")
			};
		}
		return {
			severity: "error",
			problem,
			key: selfAndAncestors(element).find((ancestor) => css(ancestor, "position") !== "static" || css(ancestor, "transform") !== "none") ?? element,
			cause: (own) => whyPlaced(element, own) || whyWide(element, own)
		};
	}
	function ownTextOf(element) {
		return textsIn(element).find((text) => text.element === element);
	}
	function cutTextFault(element) {
		const clippers = clippersOf(element);
		if (["overflow-x", "overflow-y"].some((property) => /hidden|clip/.test(css(element, property))) && css(element, "display") !== "inline" && !element.matches("html, body")) {
			const box = element.getBoundingClientRect();
			clippers.unshift({
				element,
				visibleArea: box,
				reachableArea: box
			});
		}
		const [worst] = (ownTextOf(element)?.ranges ?? []).flatMap((range) => [...range.getClientRects()]).filter(({ width }) => width > 2).map(({ x, y, width, height }) => new DOMRect(x + 1, y + height * .25, width - 4, height * .5)).map((box) => clippingOf(element, box, clippers)).sort((a, b) => a.share - b.share);
		if (!worst || worst.share > .95 || isReplacedByPicture(element) || clipsOnPurpose(element, worst.clipper)) return void 0;
		const { clipper } = worst;
		return {
			severity: "warning",
			problem: `has text that ${clipper === element ? "its own box" : selectorOf(clipper)} cuts off, with no ellipsis`,
			key: styleKeyOf(clipper),
			cause: (own) => whyClipped(element, clipper, own)
		};
	}
	function isReplacedByPicture(element) {
		return Math.abs(parseFloat(css(element, "text-indent"))) >= 100 || /icon|symbol/i.test(css(element, "font-family"));
	}
	function contrastFault(element) {
		const text = ownTextOf(element);
		if (!text) return void 0;
		const words = text.ranges.join("") || ("value" in element ? String(element.value) : "");
		if (!/[\p{L}\p{N}]/u.test(words) || !alphaOf(element, "color")) return void 0;
		if (!clippingOf(element).share || isOffScreenOnPurpose(element, scrollableAreaFor(element))) return void 0;
		const { ratio, foreground, background } = contrastOf(text);
		const isOutlined = css(element, "text-shadow") !== "none" || parseFloat(css(element, "-webkit-text-stroke-width")) > 0;
		const opaque = selfAndAncestors(element).find((ancestor) => alphaOf(ancestor, "background-color") === 1);
		if (ratio > WARNING_CONTRAST || isOutlined || !isComputedBackgroundReliable(text, opaque)) return void 0;
		const problem = `has ${hexOf(foreground)} text on ${hexOf(background)}, a contrast of ${rounded(ratio)}`;
		return {
			severity: ratio < ERROR_CONTRAST ? "error" : "warning",
			problem,
			key: problem,
			cause: (own) => joinCauses([own.explain(element, "color"), opaque ? own.explainAuthored(opaque, ["background-color"]) : ""])
		};
	}
	function isComputedBackgroundReliable({ element, ranges }, opaque) {
		if (!opaque && mayHaveDarkCanvas()) return false;
		const ancestors = selfAndAncestors(element);
		if ((opaque ? ancestors.slice(0, ancestors.indexOf(opaque) + 1) : ancestors).some(hasPaintEffects)) return false;
		const box = (ranges[0] ?? element).getBoundingClientRect();
		const paintsBehind = (other) => areaOf(overlap(other.getBoundingClientRect(), box)) > areaOf(box) / 2 && !ancestors.includes(other) && hasOwnPaint(other);
		return !allElements().some(paintsBehind);
	}
	function mayHaveDarkCanvas() {
		return window !== top || /dark/.test(css(document.documentElement, "color-scheme")) || !!document.querySelector("meta[name=color-scheme i][content*=dark]");
	}
	function hasPaintEffects(element) {
		return css(element, "filter") !== "none" || css(element, "mix-blend-mode") !== "normal" || ["::before", "::after"].some((pseudo) => getComputedStyle(element, pseudo).position === "absolute");
	}
	function hasOwnPaint(element) {
		return element.matches("img, video, canvas, svg, iframe") || css(element, "background-image") !== "none" || alphaOf(element, "background-color") > 0;
	}
	function pointerEventsFault(element) {
		const ancestors = selfAndAncestors(element);
		const isMarkedInactive = ancestors.some((ancestor) => /disabled|loading|active|current|readonly/i.test(ancestor.getAttribute("class") ?? "") || ancestor.ariaCurrent);
		const isInsideControl = ancestors.slice(1).some((ancestor) => ancestor.matches(CONTROLS));
		if (isMarkedInactive || isInsideControl || element.matches("input, select, textarea, [tabindex=\"-1\"]")) return void 0;
		if (clippingOf(element).share < 1 || isOffScreenOnPurpose(element, viewport())) return void 0;
		return {
			severity: "warning",
			problem: "looks usable, but clicks pass through it",
			key: ancestors.findLast((ancestor) => css(ancestor, "pointer-events") === "none"),
			cause: (own) => own.explain(element, "pointer-events")
		};
	}
	function sidewaysScrollingFault(page, all) {
		const root = page.scrollingElement ?? page.documentElement;
		const { width } = viewport();
		if (!root || !width || root.scrollWidth <= width + 1 || !isUserScrollable(root, "x")) return void 0;
		const extentOf = (element) => {
			const { left, right } = element.getBoundingClientRect();
			return Math.max(right + scrollX, width - left - scrollX);
		};
		const canWidenPage = (element) => !clippersOf(element).length && !isFixedToViewport(element);
		const contentReachesEdge = (element) => element.getBoundingClientRect().left + scrollX + element.scrollWidth >= root.scrollWidth - 1 && element.scrollWidth > element.clientWidth;
		const atEdge = all.filter((element) => Math.abs(extentOf(element) - root.scrollWidth) <= 1 && canWidenPage(element));
		const element = atEdge.find(hasOwnWidth) ?? atEdge[0] ?? all.findLast((other) => contentReachesEdge(other) && canWidenPage(other)) ?? root;
		const problem = `makes the page ${px(root.scrollWidth)} wide in a viewport of ${px(width)}`;
		const cause = (own) => {
			if (extentOf(element) > width + 1) return whyWide(element, own);
			return `the content of ${nameOf(element)} cannot wrap: ${own.explain(element, "text-wrap-mode")}`;
		};
		return {
			element,
			fault: {
				severity: "warning",
				problem,
				key: root,
				cause
			}
		};
	}
	function hasOwnWidth(element) {
		return ["width", "min-width"].some((size) => /[1-9].*(px|vw)$/.test(String(element.computedStyleMap().get(size))));
	}
	function imageFault(image) {
		if (!(image.complete && image.currentSrc && !image.naturalWidth && image.getAttribute("src") !== "") || !isShown(image) || image.currentSrc === location.href) return void 0;
		return {
			severity: "error",
			problem: "did not load",
			key: new URL(image.currentSrc).origin,
			cause: () => `${image.currentSrc} failed, or is no picture`
		};
	}
	const GOOD = {
		firstByte: 800,
		largestPaint: 2500,
		shift: .1,
		blocking: 200,
		elements: 1400,
		bytes: 16e5
	};
	const LONG_TASK_MS = 50;
	function pagePerformance(page) {
		const metrics = readMetrics(page);
		const { navigation, resources, firstPaint, largestPaint, shift, blocking, elements, bytes } = metrics;
		const paintedElement = largestPaint?.element ? `, ${nameOf(largestPaint.element)}` : "";
		return {
			subject: location.href,
			findings: performanceFindings(metrics),
			measured: {
				"first byte (TTFB)": milliseconds(navigation?.responseStart),
				"first contentful paint (FCP)": milliseconds(firstPaint?.startTime),
				"largest contentful paint (LCP)": milliseconds(largestPaint?.startTime) + paintedElement,
				DOMContentLoaded: milliseconds(navigation?.domContentLoadedEventEnd),
				load: milliseconds(navigation?.loadEventEnd),
				"cumulative layout shift (CLS)": shift.toFixed(3),
				"blocking time": `${Math.round(blocking)} ms`,
				"DOM elements": String(elements),
				resources: `${resources.length}, ${kilobytes(bytes)} with the document`,
				slowest: topResources(resources, "duration")
			}
		};
	}
	function entriesOf(type) {
		const observer = new PerformanceObserver(() => {});
		observer.observe({
			type,
			buffered: true
		});
		const entries = observer.takeRecords();
		observer.disconnect();
		return entries;
	}
	function cumulativeShift(shifts) {
		let worst = 0;
		let burstSum = 0;
		let burstStart = -1e400;
		let previousTime = -1e400;
		for (const { startTime, value } of shifts) {
			if (startTime - previousTime > 1e3 || startTime - burstStart > 5e3) {
				burstSum = 0;
				burstStart = startTime;
			}
			burstSum += value;
			previousTime = startTime;
			worst = Math.max(worst, burstSum);
		}
		return worst;
	}
	function readMetrics(page) {
		const [navigation] = entriesOf("navigation");
		const resources = entriesOf("resource");
		const shifts = entriesOf("layout-shift").filter(({ hadRecentInput }) => !hadRecentInput);
		const longTasks = entriesOf("longtask");
		return {
			navigation,
			resources,
			firstPaint: entriesOf("paint").find(({ name }) => name === "first-contentful-paint"),
			largestPaint: entriesOf("largest-contentful-paint").at(-1),
			shifts,
			shift: cumulativeShift(shifts),
			longTasks,
			blocking: longTasks.reduce((sum, { duration }) => sum + duration - LONG_TASK_MS, 0),
			elements: page.querySelectorAll("*").length,
			bytes: [navigation, ...resources].reduce((sum, entry) => sum + (entry?.encodedBodySize ?? 0), 0)
		};
	}
	function performanceFindings({ navigation, resources, largestPaint, shifts, shift, longTasks, blocking, elements, bytes }) {
		const findings = [];
		if (navigation?.responseStart > GOOD.firstByte) {
			const problem = `the first byte took ${milliseconds(navigation.responseStart)}`;
			findings.push(finding("warning", "slow server", problem, "the server was slow to answer for the document"));
		}
		if (largestPaint?.startTime > GOOD.largestPaint) {
			const slowest = topResources(resources, "duration")[0] ?? "the document itself";
			findings.push(finding("warning", "slow paint", `the largest paint came at ${milliseconds(largestPaint.startTime)}`, slowest));
		}
		if (shift > GOOD.shift) {
			const nodes = shifts.flatMap(({ sources }) => sources).map(({ node }) => node);
			const cause = `these moved: ${[...new Set(nodes.filter((node) => node instanceof Element).map(nameOf))].slice(0, 5).join(", ")}`;
			findings.push(finding("warning", "layout shift", `the layout shifted by ${shift.toFixed(3)}`, cause));
		}
		if (blocking > GOOD.blocking) {
			const longest = Math.max(...longTasks.map(({ duration }) => duration));
			const problem = `the main thread was blocked for ${milliseconds(blocking)}`;
			findings.push(finding("warning", "long tasks", problem, `the longest task took ${milliseconds(longest)}`));
		}
		if (elements > GOOD.elements) {
			const cause = `style and layout slow down past about ${GOOD.elements}`;
			findings.push(finding("info", "large DOM", `the page has ${elements} elements`, cause));
		}
		if (bytes > GOOD.bytes) {
			const largest = topResources(resources, "encodedBodySize")[0] ?? "the document itself";
			findings.push(finding("warning", "heavy page", `it loads ${kilobytes(bytes)}`, largest));
		}
		return findings;
	}
	function topResources(resources, measure) {
		return resources.toSorted((a, b) => b[measure] - a[measure]).slice(0, 3).map(({ name, duration, encodedBodySize, renderBlockingStatus }) => {
			const blocks = renderBlockingStatus === "blocking" ? ", blocks rendering" : "";
			return `${name}: ${milliseconds(duration)}, ${kilobytes(encodedBodySize)}${blocks}`;
		});
	}
	function milliseconds(time) {
		return time ? `${Math.round(time)} ms` : "not reached";
	}
	function kilobytes(bytes) {
		return `${Math.round(bytes / 100) / 10} kB`;
	}
	function measureAtWidth(element, rules) {
		for (const animation of document.getAnimations()) if (animation instanceof CSSTransition) animation.finish();
		const cascade = new Cascade(element, rules);
		const notDrawn = whyNotDrawn(element, cascade);
		const findings = notDrawn ? [finding("info", "hidden", "it is not drawn", notDrawn)] : fitFindings(element, cascade).slice(0, 1);
		const facts = [notDrawn ? "not drawn" : `${describeBox(element)}, display: ${css(element, "display")}, font-size: ${css(element, "font-size")}`, ...activeConditions(element, cascade)];
		const { scrollWidth } = pageScroller();
		if (scrollWidth > viewport().width + 1) facts.push(`the page scrolls sideways, being ${px(scrollWidth)} wide`);
		const viewportTag = document.querySelector("meta[name=viewport i]")?.getAttribute("content");
		return {
			subject: nameOf(element),
			findings: findings.map((found) => ({
				...found,
				problem: `at ${innerWidth}px, ${found.problem}`
			})),
			measured: {
				"viewport meta tag": viewportTag ?? "none, so phones lay the page out 980px wide and shrink it",
				[`at ${innerWidth}px`]: facts.join("; ")
			}
		};
	}
	function fitFindings(element, cascade) {
		return [
			offScreenFindings,
			clipFindings,
			spillFindings,
			contentFindings
		].flatMap((check) => check(element, cascade)).filter(({ severity }) => severity !== "info");
	}
	function activeConditions(element, cascade) {
		const rules = selfAndAncestors(element).slice(0, 2).flatMap((styled) => cascade.rules.get(styled) ?? []);
		return new Set(rules.filter((rule) => !rule.isBrowsers).flatMap((rule) => rule.conditions));
	}
	exports.checkAccessibility = checkAccessibility;
	exports.closeExamination = closeExamination;
	exports.computedLayout = computedLayout;
	exports.debugFlexGrid = debugFlexGrid;
	exports.diagnoseLayout = diagnoseLayout;
	exports.examine = examine;
	exports.explainFault = explainFault;
	exports.faultElement = faultElement;
	exports.hideText = hideText;
	exports.inspectStacking = inspectStacking;
	exports.measureAtWidth = measureAtWidth;
	exports.neverScroll = neverScroll;
	exports.pagePerformance = pagePerformance;
	exports.showText = showText;
	exports.suspectCover = suspectCover;
	return exports;
})({});
return library;
})()
