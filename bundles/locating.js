// This file is generated from src/record/locating.js by scripts/bundle. Do not edit it.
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
var library = (function(exports) {
	Object.defineProperty(exports, Symbol.toStringTag, { value: "Module" });
	const MAX_EDITOR_LENGTH = 2e4;
	function selectedPlaces(editor) {
		const { anchorNode, anchorOffset = 0, focusNode, focusOffset = 0 } = getSelection() ?? {};
		if (!anchorNode || !focusNode || !editor.contains(anchorNode) || !editor.contains(focusNode)) return void 0;
		if ((editor.textContent ?? "").length > MAX_EDITOR_LENGTH) return void 0;
		return [placeOf(editor, anchorNode, anchorOffset), placeOf(editor, focusNode, focusOffset)];
	}
	function lengthOf(node) {
		if (node instanceof Text) return node.length;
		return node instanceof Element ? 2 + totalLength([...node.childNodes]) : 0;
	}
	function totalLength(nodes) {
		return nodes.reduce((sum, node) => sum + lengthOf(node), 0);
	}
	function placeOf(editor, node, offset) {
		let place = node instanceof Text ? offset : totalLength([...node.childNodes].slice(0, offset));
		for (let inner = node; inner !== editor && inner.parentNode; inner = inner.parentNode) {
			if (inner instanceof Element) place++;
			for (let earlier = inner.previousSibling; earlier; earlier = earlier.previousSibling) place += lengthOf(earlier);
		}
		return place;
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
	const CORRECTED_TAG_ROLES = new Map(Object.entries({
		legend: "",
		link: "",
		meter: "meter",
		search: "search",
		summary: "",
		svg: "img"
	}));
	const SECTIONS = ":is(article, aside, main, nav, section):not([role]), [role=article], [role=complementary], [role=main], [role=navigation], [role=region]";
	const LOCATED_BY_ROLE = "[role], a, article, button, h1, h2, h3, h4, h5, h6, img, input, li, option, select, td, textarea, tr";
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
	function locatorRoleOf(element) {
		return element.matches(LOCATED_BY_ROLE) ? roleOf(element) : "";
	}
	function isExposed(element) {
		const box = element.closest("select") ?? element;
		return (box.checkVisibility({ visibilityProperty: true }) || getComputedStyle(box).display === "contents") && ![element, ...ancestorsOf(element)].some((ancestor) => ancestor.ariaHidden === "true");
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
		return isField$1(element, roleOf(element)) && Boolean(element.value ?? (element.textContent || element.ariaValueNow));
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
			this.#isField = isField$1(element, this.#role);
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
	function isField$1(element, role) {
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
	function labelsOf(element) {
		const labellers = labellersOf(element);
		if (labellers.length) return labellers.map((labeller) => oneLine(labeller.textContent));
		const ariaLabel = oneLine(element.ariaLabel);
		if (ariaLabel) return [ariaLabel];
		return [...element.labels ?? []].map((label) => oneLine(label.textContent));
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
	const ROW_ROLES = /^(row|listitem|article|treeitem)$/;
	const MAX_ROW_TEXTS = 200;
	const MAX_KEY_LENGTH = 80;
	const EXTRA_TEXTS_ALLOWED = 4;
	const VOLATILE_TEXT = /\d:\d\d|\d[-/.]\d\d?[-/.]\d|\bago\b|just now|[\da-f]{8}-[\da-f]{4}|\d\.\d{4}|\d{9}|[\da-f]{16}/i;
	function isSameText(recorded, shown) {
		const [first, ...rest] = recorded.split(/REDACTED(?:_\d+)*/);
		if (!rest.length) return recorded === shown;
		return shown.startsWith(first) && shown.endsWith(rest.at(-1) ?? "") && rest.every((part) => shown.includes(part));
	}
	function rowTextsIn(row, except) {
		const found = [];
		const skipped = [except, ...except?.labels ?? []];
		const stack = [row];
		while (found.length < MAX_ROW_TEXTS) {
			const node = stack.pop();
			if (!node) break;
			if (skipped.includes(node) || node instanceof Element && node.matches("script, style, select, textarea")) continue;
			const text = oneLine(ownTextOf(node));
			if (text) found.push({
				text,
				node
			});
			for (const parent of [node, node.shadowRoot]) for (let child = parent?.lastChild; child; child = child.previousSibling) stack.push(child);
		}
		return found;
	}
	function rowsOf(element, rivals, hasOwnId) {
		const rows = [];
		const ancestors = ancestorsOf(element).slice(0, -2);
		let remaining = rivals.map((rival) => ({
			rival,
			ancestors: ancestorsOf(rival)
		}));
		for (const [level, ancestor] of ancestors.entries()) {
			const outside = hasOwnId ? [] : remaining.filter((other) => !other.ancestors.includes(ancestor));
			const parent = ancestors[level + 1] ?? document.body;
			const isLastBeforeRival = outside.some((other) => other.ancestors.includes(parent));
			const isNeeded = rows.length === 0 || outside.length > 0;
			if (!(isLastBeforeRival || looksLikeListItem(ancestor, element) && isNeeded)) continue;
			const siblings = [...ancestor.parentNode?.children ?? []].filter((other) => other !== ancestor && other.localName === ancestor.localName);
			const rowsOfRivals = outside.flatMap((other) => other.ancestors[level] ?? []);
			const peers = [...new Set([...siblings, ...rowsOfRivals])];
			const row = describeRow(ancestor, element, ancestors.slice(0, level), peers);
			if (!row) continue;
			rows.unshift(row);
			remaining = remaining.filter(({ rival }) => isInRow(rival, row));
			if (!remaining.length) break;
		}
		return rows;
	}
	function isInRow(element, row) {
		const ancestors = ancestorsOf(element);
		const candidate = row.role ? ancestors.find((ancestor) => locatorRoleOf(ancestor) === row.role) : ancestors[row.depth - 1];
		const texts = candidate?.localName === row.tag ? rowTextsIn(candidate) : [];
		if (texts.length > 2 * row.size + EXTRA_TEXTS_ALLOWED) return false;
		return row.texts.every((key) => texts.some(({ text }) => isSameText(key, text)));
	}
	function ownTextOf(node) {
		if (node instanceof Text) return node.data;
		if (node instanceof HTMLInputElement && ["text", "email"].includes(node.type)) return node.value;
		return node.alt;
	}
	function looksLikeListItem(ancestor, element) {
		if (ROW_ROLES.test(locatorRoleOf(ancestor))) return true;
		const classes = ancestor.getAttribute("class") ?? "";
		if (!classes) return false;
		if (/form|field|control|menu|nav|grid|flex/i.test(classes) && !/card/i.test(classes)) return false;
		if (/(^|[\s_-])(card|item|tile|entry)($|[\s_])/i.test(classes)) return true;
		const tagSelector = element.localName.replace(/\W/g, "\\$&");
		const isTwin = (sibling) => sibling?.localName === ancestor.localName && sibling.className === ancestor.className && !!sibling.querySelector(tagSelector);
		return isTwin(ancestor.previousElementSibling) || isTwin(ancestor.nextElementSibling);
	}
	function describeRow(row, element, between, peers) {
		const keys = keysOf(row, element, peers);
		if (!keys.length) return void 0;
		const role = locatorRoleOf(row);
		const isOnlyWithRole = ROW_ROLES.test(role) && ![...between, ...ancestorsOf(row)].some((other) => locatorRoleOf(other) === role);
		const containsKeys = (peer) => keys.every(({ text }) => oneLine(peer.textContent).toLowerCase().includes(text.toLowerCase()));
		return {
			tag: row.localName,
			role: isOnlyWithRole ? role : "",
			class: [...row.classList].filter((name) => /^[a-z][\w-]*$/i.test(name)).join(" "),
			depth: between.length + 1,
			size: rowTextsIn(row).length,
			texts: keys.map(({ text }) => text),
			needs_whole_texts: peers.some(containsKeys),
			has_hidden_texts: keys.some(({ node }) => node instanceof Element)
		};
	}
	function keysOf(row, element, peers) {
		const rowNumber = [...row.parentNode?.children ?? []].indexOf(row) + 1;
		const isCaption = ({ node }) => !!node.parentElement?.closest("button");
		const candidates = rowTextsIn(row, element).filter((found) => isStableText(found.text, rowNumber) && (peers.length > 0 || !isCaption(found)));
		const textsOfPeers = peers.filter((peer) => !peer.contains(row)).map((peer) => rowTextsIn(peer).map(({ text }) => text));
		const unique = candidates.filter(({ text }) => !textsOfPeers.some((texts) => texts.includes(text)));
		if (!unique.length) return combinedKeys(candidates, textsOfPeers);
		const names = unique.filter((found) => !isCaption(found));
		const title = names.find(({ text, node }) => node.parentElement?.closest("h1, h2, h3, h4, h5, h6, th, [role=rowheader]") && /\p{L}/u.test(text));
		if (title) return [title];
		return (names.length ? names : unique).slice(0, 2).filter(({ text }, index) => index === 0 || !/\d/.test(text));
	}
	function isStableText(text, rowNumber) {
		if (text.length > MAX_KEY_LENGTH || VOLATILE_TEXT.test(text)) return false;
		if (/\p{L}/u.test(text)) return true;
		return /^#?\d+$/.test(text) && text.replace("#", "") !== String(rowNumber);
	}
	function combinedKeys(candidates, textsOfPeers) {
		const MAX_KEYS = 4;
		const keys = [];
		let remaining = textsOfPeers;
		while (remaining.length && keys.length < MAX_KEYS) {
			const key = candidates.find(({ text }) => remaining.some((texts) => !texts.includes(text)));
			if (!key) break;
			keys.push(key);
			remaining = remaining.filter((texts) => texts.includes(key.text));
		}
		return keys;
	}
	const TEST_IDS = [
		"data-testid",
		"data-test-id",
		"data-test",
		"data-cy",
		"data-qa"
	];
	const INTERACTIVE = ["button, a[href], input, select, textarea, summary, label, [onclick], [draggable=true]", ...[
		"button",
		"link",
		"checkbox",
		"radio",
		"switch",
		"tab",
		"option",
		"combobox",
		"slider",
		"treeitem",
		"menuitem",
		"menuitemcheckbox",
		"menuitemradio"
	].map((role) => `[role=${role}]`)].join(", ");
	const PLAIN_IDENTIFIER = /^[a-z][\w-]*$/i;
	const MAX_NAME_LENGTH = 120;
	const MAX_CONTROL_TEXT_LENGTH = 480;
	const MAX_RAW_TEXT_LENGTH = 2400;
	const MAX_TEXT_CHILDREN = 20;
	const MAX_CLASSES = 6;
	function subjectOf(path) {
		const editor = path.findLast((element) => element.isContentEditable);
		const isInIsland = !path[0].isContentEditable || path[0].matches("input, select, button");
		if (editor && !isInIsland) return editor;
		if (editor) return path.slice(0, path.indexOf(editor)).find((element) => element.matches("input, select, button, label")) ?? path[0];
		const control = path.find((element) => element.matches(INTERACTIVE));
		if (control && (control.matches("select, textarea") || (control.textContent ?? "").length < MAX_CONTROL_TEXT_LENGTH)) return control;
		return path.findLast((element) => element.localName === "svg") ?? path[0];
	}
	function scrollsOf(element) {
		return scrollersOf(element).map(({ scrollLeft, scrollTop }) => [scrollLeft, scrollTop]);
	}
	function draftOf(element) {
		const all = allElements();
		const alike = lookAlikes(element, all);
		const look = lookOf(element, alike);
		const candidates = candidateWays(element, look);
		const rows = rowsOf(element, alike.filter((other) => other !== element), hasOwnId(element, all));
		const isUsable = (way) => (way.value || way.by === "role") && way.value.length <= MAX_NAME_LENGTH;
		const isUnique = (way) => {
			const found = foundBy(way, look.role, all).filter((other) => other === element || isInRows(other, rows));
			return found.length === 1 && meantBy(way, found[0], look.tag) === element;
		};
		const fieldNames = isField(element) ? [
			element.getAttribute("name"),
			element.getAttribute("id"),
			...labelsOf(element),
			look.name
		] : [];
		return {
			...look,
			rows,
			ways: candidates.filter((way) => isUsable(way) && isUnique(way)),
			field_names: fieldNames.filter(Boolean),
			steps: [element, ...ancestorsOf(element)].map((ancestor) => pathStepOf(ancestor, all))
		};
	}
	function captionOf(element) {
		const role = locatorRoleOf(element);
		if (role && !["listitem", "article"].includes(role)) return accessibleNameOf(element).text.slice(0, 121);
		const content = element.isContentEditable || element.matches("html, body") || element.textContent.length > MAX_RAW_TEXT_LENGTH ? "" : element.textContent;
		const text = oneLine(element.ariaLabel || content || element.getAttribute("title"));
		return text.length > MAX_NAME_LENGTH ? "" : text;
	}
	function mayBeCalled(element, name) {
		return !(!element.childElementCount && element.matches(":not(input, select, textarea, [aria-label], [aria-labelledby], [id])")) || name.includes("REDACTED") || name.includes(oneLine(element.textContent).slice(0, MAX_NAME_LENGTH));
	}
	function lookAlikes(element, all) {
		const role = locatorRoleOf(element);
		const name = captionOf(element);
		const isAlike = (other) => other.localName === element.localName && locatorRoleOf(other) === role && (role || name ? mayBeCalled(other, name) : other.getAttribute("class") === element.getAttribute("class")) && captionOf(other) === name && other.checkVisibility() === element.checkVisibility();
		return all.filter(isAlike);
	}
	function lookOf(element, alike) {
		return {
			tag: element.localName,
			role: locatorRoleOf(element),
			name: captionOf(element),
			alike: alike.length
		};
	}
	function foundBy({ by, value }, role, all) {
		const isValue = (text) => isSameText(value, oneLine(text));
		switch (by) {
			case "role": return all.filter((element) => roleOf(element) === role && mayBeCalled(element, value) && isValue(accessibleNameOf(element).text) && isExposed(element));
			case "label": return all.filter((element) => element.matches("input, select, textarea, button, [aria-label], [aria-labelledby]") && labelsOf(element).some(isValue));
			case "placeholder": return all.filter((element) => element.hasAttribute("placeholder") && isValue(element.getAttribute("placeholder")));
			case "text": {
				const withText = all.filter((element) => element.childElementCount < MAX_TEXT_CHILDREN && !element.matches("html, head, head *, script, style") && isShallow(element) && isValue(element.textContent));
				return withText.filter((outer) => !withText.some((inner) => inner !== outer && outer.contains(inner)));
			}
			default: return foundByPath(value, all);
		}
	}
	function foundByPath(path, all) {
		const [ownStep, ...outerSteps] = path.split(" > ").reverse();
		const matches = all.filter((element) => element.matches(ownStep));
		if (!outerSteps.length) return matches;
		return matches.filter((element) => {
			const ancestors = ancestorsOf(element);
			return outerSteps.every((step, level) => ancestors[level]?.matches(step));
		});
	}
	function meantBy({ by }, found, tag) {
		if (by !== "text") return found;
		const path = [found, ...ancestorsOf(found)];
		return [subjectOf(path), ...path].find((candidate) => candidate.localName === tag && oneLine(candidate.textContent) === oneLine(found.textContent)) ?? found;
	}
	function isShallow(element) {
		return !element.firstElementChild?.firstElementChild?.firstElementChild?.firstElementChild?.firstElementChild;
	}
	function scrollersOf(element) {
		const page = document.scrollingElement ?? document.documentElement;
		const scrolls = (box) => box !== page && /auto|scroll|hidden/.test(getComputedStyle(box).overflow);
		return [...[element, ...ancestorsOf(element)].filter(scrolls), page];
	}
	function candidateWays(element, look) {
		const tag = CSS.escape(element.localName);
		const hasUsableLabel = isField(element) && !element.matches("label :is(select, textarea)");
		const hasUsableRole = look.role && (look.name || element.matches(INTERACTIVE));
		const name = accessibleNameOf(element);
		const valuesByKind = {
			label: hasUsableLabel ? labelsOf(element).slice(0, 1) : [],
			role: hasUsableRole && !name.omitsValue ? [name.text] : [],
			placeholder: [oneLine(element.getAttribute("placeholder"))],
			test_id: testIdSelectors(element),
			text: isField(element) ? [] : [oneLine(element.textContent.slice(0, MAX_RAW_TEXT_LENGTH))],
			id: identifyingSelectors(element),
			class: plainClassesOf(element).map((className) => `${tag}.${className}`)
		};
		return Object.entries(valuesByKind).flatMap(([by, values]) => values.map((value) => ({
			by,
			value
		})));
	}
	function identifyingSelectors(element) {
		const tag = CSS.escape(element.localName);
		const selectors = [idSelector(element)];
		const name = attributeSelector(element, "name");
		if (isField(element) && name) {
			const value = /radio|checkbox/.test(element.type) ? attributeSelector(element, "value") : "";
			selectors.push(tag + name + value);
		}
		if (tag === "iframe") {
			const title = attributeSelector(element, "title");
			if (title) selectors.push(tag + title);
			if (name) selectors.push(tag + name);
		}
		return selectors;
	}
	function hasOwnId(element, all) {
		return [...testIdSelectors(element), idSelector(element)].some((selector) => !/\d|[:«_]r/.test(selector) && matchesOnlyOne(selector, all));
	}
	function pathStepOf(element, all) {
		const sameTag = [...element.parentNode?.children ?? []].filter((other) => other.localName === element.localName);
		const id = idSelector(element);
		return {
			tag: CSS.escape(element.localName),
			id: matchesOnlyOne(id, all) ? id : "",
			classes: plainClassesOf(element).filter((name) => sameTag.filter((other) => other.classList.contains(name)).length === 1),
			place: sameTag.length > 1 ? sameTag.indexOf(element) + 1 : 0
		};
	}
	function isField(element) {
		return element.matches("input:not([type=submit], [type=button]), select, textarea") || element.isContentEditable;
	}
	function attributeSelector(element, name) {
		const value = element.getAttribute(name) ?? "";
		return /^[^"\\\n>]+$/.test(value) ? `[${name}="${value}"]` : "";
	}
	function idSelector(element) {
		const id = element.getAttribute("id") ?? "";
		return PLAIN_IDENTIFIER.test(id) ? `#${id}` : attributeSelector(element, "id");
	}
	function testIdSelectors(element) {
		return TEST_IDS.map((name) => attributeSelector(element, name));
	}
	function plainClassesOf(element) {
		return [...element.classList].filter((name) => PLAIN_IDENTIFIER.test(name)).slice(0, MAX_CLASSES);
	}
	function matchesOnlyOne(selector, all) {
		return selector !== "" && all.filter((element) => element.matches(selector)).length === 1;
	}
	function isInRows(element, rows) {
		return rows.every((row) => isInRow(element, row));
	}
	function collapseSpaces(text) {
		return (text ?? "").slice(0, 4e3).replace(/\s+/g, " ").trim();
	}
	function isEditableField(element) {
		return element.isContentEditable || element.matches("input, textarea, select");
	}
	const ROLE_WORDS = new Map(Object.entries({
		button: "button",
		checkbox: "checkbox",
		combobox: "field",
		heading: "heading",
		radio: "radio",
		searchbox: "field",
		slider: "slider",
		spinbutton: "field",
		textbox: "field"
	}));
	const TAG_WORDS = new Map(Object.entries({
		a: "link",
		h5: "h5",
		h6: "h6",
		img: "image",
		li: "item",
		p: "text",
		select: "list",
		span: "text",
		summary: "button",
		td: "cell"
	}));
	const NAMING_ATTRIBUTES = [
		"title",
		"placeholder",
		"name",
		"data-testid",
		"id"
	];
	function kindWordOf(element) {
		const statedRole = statedRoleOf(element);
		if (statedRole) return statedRole;
		if (element.matches("input[type=file]")) return "file field";
		const otherwise = element.matches("input, textarea") ? "field" : element.localName;
		return TAG_WORDS.get(element.localName) ?? ROLE_WORDS.get(roleOf(element)) ?? otherwise;
	}
	function reportedNameOf(element) {
		for (const candidate of candidateNamesOf(element)) {
			const name = collapseSpaces(candidate);
			if (name) return name.slice(0, 200);
		}
		return "";
	}
	function* candidateNamesOf(element) {
		const { text, isLastResort } = accessibleNameOf(element);
		if (!isLastResort) yield asPersonReadsIt(text, element);
		if (!isEditableField(element)) yield element.innerText ?? element.textContent;
		yield element.getAttribute("alt") ?? element.querySelector("img[alt]")?.alt;
		for (const name of NAMING_ATTRIBUTES) yield element.getAttribute(name);
	}
	function asPersonReadsIt(name, element) {
		const words = collapseSpaces(name.replace(/\p{Private_Use}/gu, ""));
		if (element.matches("[aria-label], [aria-labelledby]")) return words;
		if (element.labels?.length) return words.replace(/[ :*]+$/, "");
		if (isEditableField(element)) return words;
		const drawn = collapseSpaces(element.innerText);
		const lettersOf = (text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
		return drawn && lettersOf(drawn) === lettersOf(words) ? drawn : words;
	}
	exports.draftOf = draftOf;
	exports.kindWordOf = kindWordOf;
	exports.reportedNameOf = reportedNameOf;
	exports.scrollsOf = scrollsOf;
	exports.selectedPlaces = selectedPlaces;
	exports.subjectOf = subjectOf;
	return exports;
})({});
return library;
})()
