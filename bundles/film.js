// This file is generated from src/agent/film/studio.js by scripts/bundle. Do not edit it.
(() => {
"use strict";
var library = (function(exports) {
	Object.defineProperty(exports, Symbol.toStringTag, { value: "Module" });
	const BAR_HEIGHT = 96;
	const CALLOUT_HEIGHT = 46;
	const MARGIN = 24;
	const COLOURS = {
		page: "#0e1116",
		bar: "#171b22",
		ink: "#ffffff",
		soft: "#b4bdca",
		accent: "#2456d6",
		bad: "#c4232e",
		mark: "#e1146e"
	};
	const SANS = "system-ui, \"Liberation Sans\", sans-serif";
	const MONO = "Menlo, \"Liberation Mono\", monospace";
	const QUANTIZERS = [
		20,
		32,
		44,
		54,
		63
	];
	async function encodeScene(stills, pictures, [width, height], maxBytes) {
		const MAX_BLURS = 5;
		const pens = [];
		for (const [index, still] of stills.entries()) {
			const picture = await decodePicture(pictures[index]);
			pens.push(drawStill(still, picture, width, height));
		}
		const coarsest = QUANTIZERS.length - 1;
		for (let attempt = 0;; attempt++) {
			const chunks = await encodeFrames(pens, QUANTIZERS[Math.min(attempt, coarsest)]);
			if (chunks.reduce((sum, { bytes }) => sum + bytes.length, 0) <= maxBytes || attempt >= coarsest + MAX_BLURS) return chunks.map(({ bytes, is_key }) => ({
				base64: base64Of(bytes),
				is_key
			}));
			if (attempt >= coarsest) pens.forEach(soften);
		}
	}
	function soften(pen) {
		const { width, height } = pen.canvas;
		pen.filter = "blur(1px)";
		pen.drawImage(pen.canvas, 0, 0, width, height - BAR_HEIGHT, 0, 0, width, height - BAR_HEIGHT);
	}
	function base64Of(bytes) {
		return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
	}
	function decodePicture(png) {
		if (!png) return null;
		const bytes = Uint8Array.from(atob(png), (character) => character.charCodeAt(0));
		return createImageBitmap(new Blob([bytes])).catch(() => null);
	}
	async function encodeFrames(pens, quantizer) {
		const chunks = [];
		const encoder = new VideoEncoder({
			output(chunk) {
				const bytes = new Uint8Array(chunk.byteLength);
				chunk.copyTo(bytes);
				chunks.push({
					bytes,
					is_key: chunk.type === "key"
				});
			},
			error() {}
		});
		const { width, height } = pens[0].canvas;
		encoder.configure({
			codec: "vp09.00.40.08",
			width,
			height,
			bitrateMode: "quantizer",
			contentHint: "text"
		});
		for (const [index, { canvas }] of pens.entries()) {
			const frame = new VideoFrame(canvas, {
				timestamp: index * 1e6,
				alpha: "discard"
			});
			encoder.encode(frame, {
				keyFrame: index === 0,
				vp9: { quantizer }
			});
			frame.close();
		}
		await encoder.flush();
		encoder.close();
		return chunks;
	}
	function drawStill({ caption, detail, progress, mark, callouts, lines }, picture, width, height) {
		const pen = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
		const stage = {
			x: 0,
			y: 0,
			width,
			height: height - BAR_HEIGHT
		};
		paint(pen, COLOURS.page, stage);
		if (picture) drawPicture(pen, picture, mark, stage);
		else lines.forEach((line, index) => write(pen, line, `19px ${MONO}`, COLOURS.ink, 48, 64 + 29 * index));
		callouts.forEach(({ is_bad, label, text }, index) => {
			const y = stage.height - CALLOUT_HEIGHT * (callouts.length - index);
			paint(pen, is_bad ? COLOURS.bad : COLOURS.accent, {
				x: 0,
				y,
				width,
				height: CALLOUT_HEIGHT
			});
			write(pen, label, `bold 21px ${SANS}`, COLOURS.ink, MARGIN, y + 31);
			write(pen, text, `20px ${SANS}`, COLOURS.ink, 150, y + 31);
		});
		paint(pen, COLOURS.bar, {
			x: 0,
			y: stage.height,
			width,
			height: BAR_HEIGHT
		});
		paint(pen, COLOURS.soft, {
			x: 0,
			y: stage.height,
			width: width * progress,
			height: 4
		});
		write(pen, caption, `bold 30px ${SANS}`, COLOURS.ink, MARGIN, stage.height + 46);
		write(pen, detail, `19px ${SANS}`, COLOURS.soft, MARGIN, stage.height + 78);
		return pen;
	}
	function drawPicture(pen, picture, mark, stage) {
		const scale = Math.min(stage.width / picture.width, stage.height / picture.height);
		const width = picture.width * scale;
		const height = picture.height * scale;
		const left = Math.round((stage.width - width) / 2);
		const top = Math.round((stage.height - height) / 2);
		pen.imageSmoothingQuality = "high";
		pen.drawImage(picture, left, top, width, height);
		if (!mark) return;
		const [box, viewport] = mark;
		const ratio = width / viewport.width;
		pen.roundRect(left + box.x * ratio - 5, top + box.y * ratio - 5, box.width * ratio + 10, box.height * ratio + 10, 6);
		pen.strokeStyle = `${COLOURS.mark}44`;
		pen.lineWidth = 16;
		pen.stroke();
		pen.strokeStyle = COLOURS.mark;
		pen.lineWidth = 4;
		pen.stroke();
	}
	function paint(pen, fillStyle, { x, y, width, height }) {
		pen.fillStyle = fillStyle;
		pen.fillRect(x, y, width, height);
	}
	function write(pen, text, font, fillStyle, x, y) {
		pen.font = font;
		pen.fillStyle = fillStyle;
		const letters = [...text];
		while (x + pen.measureText(letters.join("")).width > pen.canvas.width - MARGIN) letters.splice(-2, 2, "…");
		pen.fillText(letters.join(""), x, y);
	}
	exports.encodeScene = encodeScene;
	return exports;
})({});
return library;
})()
