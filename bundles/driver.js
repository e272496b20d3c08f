// This file is generated from src/agent/driver/scripts/index.js by scripts/bundle. Do not edit it.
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
	const MAX_NEAREST = 5;
	function subjectOf(path) {
		const editor = path.findLast((element) => element.isContentEditable);
		const isInIsland = !path[0].isContentEditable || path[0].matches("input, select, button");
		if (editor && !isInIsland) return editor;
		if (editor) return path.slice(0, path.indexOf(editor)).find((element) => element.matches("input, select, button, label")) ?? path[0];
		const control = path.find((element) => element.matches(INTERACTIVE));
		if (control && (control.matches("select, textarea") || (control.textContent ?? "").length < MAX_CONTROL_TEXT_LENGTH)) return control;
		return path.findLast((element) => element.localName === "svg") ?? path[0];
	}
	function scrollAsRecorded(element, scrolls) {
		const scrollers = scrollersOf(element);
		const known = scrollers.length === scrolls.length ? scrolls : scrolls.slice(-1);
		const outermostFirst = scrollers.toReversed();
		for (const [index, [left, top]] of known.toReversed().entries()) outermostFirst[index].scrollTo({
			left,
			top,
			behavior: "instant"
		});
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
	let lastFound = [];
	function search(_page, { tag, role, rows = [], ways }) {
		const all = allElements();
		const byWay = ways.map((way) => {
			const found = foundBy(way, role, all).map((element) => meantBy(way, element, tag)).filter((element) => isInRows(element, rows));
			const shown = found.filter((element) => element.checkVisibility({ visibilityProperty: true }));
			return shown.length ? shown : found;
		});
		lastFound = [...new Set(byWay.flat())];
		const isOnlyMatch = (element) => byWay.some((found) => found.length === 1 && found[0] === element);
		return {
			by_way: byWay.map((found) => found.map((element) => lastFound.indexOf(element))),
			looks: lastFound.map((element) => isOnlyMatch(element) ? lookOf(element, lookAlikes(element, all)) : {})
		};
	}
	function searchResult(_page, index) {
		return lastFound[index];
	}
	function nearest(_page, { tag, role, name }) {
		const scored = allElements().filter((element) => (role ? locatorRoleOf(element) === role : element.localName === tag) && element.checkVisibility()).slice(0, 2e3).map((element) => {
			const caption = captionOf(element);
			return {
				element,
				caption,
				score: similarity(caption, name)
			};
		});
		scored.sort((a, b) => b.score - a.score);
		return scored.slice(0, MAX_NEAREST).map(({ element, caption }) => {
			const around = textAround(element);
			const beside = around ? ` beside ${JSON.stringify(around.slice(0, 80))}` : "";
			return `${role || tag} ${JSON.stringify(caption)}${beside}`;
		});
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
	function similarity(caption, name) {
		const wanted = new Set(name.toLowerCase().split(" "));
		const shared = caption.toLowerCase().split(" ").filter((word) => wanted.has(word));
		return (caption === name ? 2 : 0) + shared.length / wanted.size;
	}
	function textAround(element) {
		for (const ancestor of ancestorsOf(element).slice(0, 3)) {
			const texts = rowTextsIn(ancestor, element).slice(0, 3);
			if (texts.length) return texts.map(({ text }) => text).join(" ");
		}
		return "";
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
	const NOT_FOR_TEXT = "[type=button], [type=checkbox], [type=hidden], [type=radio], [type=reset], [type=submit]";
	const markers = new WeakMap();
	let prefilled = [];
	function maskField(field, marker) {
		markers.set(field, marker);
	}
	function prefilledFields(element) {
		prefilled = fieldsIn(element).filter((field) => field.defaultValue && !field.matches(NOT_FOR_TEXT));
		return prefilled.map((field) => {
			const attributes = [
				"type",
				"role",
				"autocomplete",
				"name",
				"id"
			].map((name) => [name, field.getAttribute(name) ?? ""]);
			return {
				...Object.fromEntries(attributes),
				label: accessibleNameOf(field).text
			};
		});
	}
	function maskPrefilledFields(_element, indexes, marker) {
		for (const index of indexes) maskField(prefilled[index], marker);
	}
	function markerOf(element) {
		return markers.get(element);
	}
	function maskedHtmlOf(element) {
		let html = element.outerHTML;
		for (const field of fieldsIn(element)) {
			const marker = markerOf(field);
			if (marker && field.defaultValue) html = html.replaceAll(field.outerHTML, () => withMarker(field, marker));
		}
		return html;
	}
	function withMarker(field, marker) {
		if (field.localName === "input") return field.outerHTML.replace(/ value="[^"]*"(?=[ >])/, ` value="${marker}"`);
		return field.outerHTML.slice(0, -(field.innerHTML.length + 11)) + marker + "</textarea>";
	}
	function fieldsIn(element) {
		return [element, ...element.querySelectorAll("input, textarea")].filter((candidate) => candidate instanceof HTMLInputElement || candidate instanceof HTMLTextAreaElement);
	}
	function isVisible(element) {
		if (css(element, "display") === "contents") return boxesOf(element).length > 0;
		return element.checkVisibility({ visibilityProperty: true }) && boxesOf(element).length > 0;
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
	function collapseWhitespace(text) {
		return (text ?? "").replace(/\s+/g, " ").trim();
	}
	function countMatches(page, selector) {
		try {
			return matching(page, selector).length;
		} catch {
			return null;
		}
	}
	function firstMatch(page, selector, prefersVisible) {
		const found = matching(page, selector);
		return prefersVisible && found.find(isVisible) || found[0];
	}
	function elementOf(node) {
		if (!(node instanceof Node)) return node.element ?? null;
		if (!node.isConnected) return null;
		let element = node instanceof Element ? node : node.parentElement ?? node.getRootNode().host;
		while (element && !(node instanceof Element) && css(element, "display") === "contents" && element.parentElement) element = element.parentElement;
		return element;
	}
	function showsText(page, text) {
		return collapseWhitespace(visibleText(page.documentElement)).toLowerCase().includes(collapseWhitespace(text).toLowerCase());
	}
	function countVisible(page, selector) {
		return matching(page, selector).filter(isVisible).length;
	}
	function shownIn(node) {
		const element = node instanceof Document ? node.documentElement : node;
		const isField = element.matches("input:not([type=button], [type=submit]), textarea");
		const chosen = element instanceof HTMLSelectElement && [...element.selectedOptions].map((option) => option.label).join(", ");
		return {
			text: collapseWhitespace(isField || element instanceof HTMLInputElement ? String(readElement(element, "value", "")) : chosen || visibleText(element)),
			is_field: isField
		};
	}
	function readElement(element, what, attribute) {
		const marker = markerOf(element);
		return {
			text: () => (visibleText(element) || element.textContent).split("\n").map(collapseWhitespace).filter(Boolean).join("\n"),
			html: () => maskedHtmlOf(element),
			value: () => marker ?? element.value ?? element.textContent,
			attr: () => marker && attribute.toLowerCase() === "value" ? marker : element.getAttribute(attribute) ?? `(no ${attribute} attribute)`,
			box: () => describeBox(element),
			visible: () => isVisible(element),
			enabled: () => !isDisabled(element),
			checked: () => (element.control ?? element).checked ?? element.getAttribute("aria-checked") === "true"
		}[what]();
	}
	function pageState(page) {
		const [navigation] = performance.getEntriesByType("navigation");
		const { scrollWidth, scrollHeight } = page.scrollingElement ?? page.documentElement ?? {
			scrollWidth: 0,
			scrollHeight: 0
		};
		const hasFailed = location.protocol === "chrome-error:";
		let focused = page.activeElement;
		while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
		return {
			url: hasFailed && navigation?.name || location.href,
			hasFailed,
			title: page.title,
			status: navigation?.responseStatus ?? 0,
			readiness: page.readyState,
			viewport: {
				x: rounded(scrollX),
				y: rounded(scrollY),
				width: innerWidth,
				height: innerHeight
			},
			whole: {
				x: 0,
				y: 0,
				width: scrollWidth,
				height: scrollHeight
			},
			pixelRatio: devicePixelRatio,
			focus: focused && focused !== page.body ? nameOf(focused) : null
		};
	}
	function useStorage(_page, isSession, verb, key, value) {
		const storage = isSession ? sessionStorage : localStorage;
		if (verb === "set") storage.setItem(key ?? "", value);
		else if (verb === "clear" && key === null) storage.clear();
		else if (verb === "clear") storage.removeItem(key ?? "");
		return Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? "").sort().filter((name) => key === null || name === key).map((name) => [name, storage.getItem(name)]);
	}
	function matchingChain(page, [first, ...rest]) {
		let found = matchingInside(page, first);
		for (const selector of rest) found = [...new Set(found.flatMap((scope) => matchingInside(scope, selector)))];
		return found;
	}
	function matchingInside(scope, selector) {
		const [, query, text] = /^(.*):(?:has-text|contains)\((.*)\)$/.exec(selector) ?? [];
		if (text) {
			const wanted = textToSearchFor(text);
			return queryThroughShadows(scope, query || "*").filter((element) => searchableText(element).includes(wanted));
		}
		if (selector.startsWith("text=")) return matchingText(scope, textToSearchFor(selector.slice(5)));
		return queryThroughShadows(scope, selector.replace(/^css=/, ""));
	}
	function matchingText(scope, wanted) {
		const candidates = queryThroughShadows(scope, ":not(head, head *, script, style)");
		const containing = new Set(candidates.filter((element) => searchableText(element).includes(wanted)));
		const innermost = [...containing].filter((element) => !element.matches("html") && ![...element.children].some((child) => containing.has(child)));
		const exact = innermost.filter((element) => searchableText(element) === wanted);
		return exact.length ? exact : innermost;
	}
	function queryThroughShadows(scope, query) {
		const roots = [scope];
		if (scope instanceof Element && scope.shadowRoot) roots.push(scope.shadowRoot);
		for (const root of roots) for (const { shadowRoot } of root.querySelectorAll("*")) if (shadowRoot) roots.push(shadowRoot);
		return roots.flatMap((root) => [...root.querySelectorAll(query)]);
	}
	function textToSearchFor(text) {
		return collapseWhitespace(text.replace(/^(["'])(.*)\1$/, "$2")).toLowerCase();
	}
	function searchableText(element) {
		return collapseWhitespace(element.matches("input:is([type=submit], [type=button])") ? element.getAttribute("value") : element.textContent).toLowerCase();
	}
	function matching(page, selector) {
		if (/^(xpath=|\(*\/\/|\/html)/.test(selector)) {
			const found = page.evaluate(selector.replace(/^xpath=/, ""), page, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
			return Array.from({ length: found.snapshotLength }, (_, index) => found.snapshotItem(index)).filter((node) => node instanceof Element);
		}
		const found = matchingChain(page, selector.split(/\s+>>>?\s+(?=(?:[^"]*"[^"]*")*[^"]*$)/));
		if (found.length) return found;
		return /^[\w#.-]+( +[\w#.-]+)+$/.test(selector) ? matchingChain(page, selector.split(/ +/)) : [];
	}
	function visibleText(node) {
		if (!(node instanceof Element)) return node instanceof Text ? node.data.replace(/\s+/g, " ") : "";
		const display = css(node, "display");
		if (display === "none" || node.matches("noscript")) return "";
		const isClosedDetails = node.matches("details:not([open])");
		const isInvisible = css(node, "visibility") !== "visible";
		const text = childNodesOf(node).filter((child) => {
			if (isClosedDetails) return child instanceof Element && child.matches("summary");
			return child instanceof Element || !isInvisible;
		}).map(visibleText).join("");
		return /^(inline|contents)/.test(display) && !node.matches("br") ? text : `\n${text}\n`;
	}
	const OPENERS = "[role=combobox], [aria-haspopup]:not([aria-haspopup=false]), [aria-expanded]";
	const OPTIONS = "[role=option], [role^=menuitem], [role=treeitem]";
	const UNMARKED_OPTIONS = "li, [class*=option i], [class*=item i]";
	const MAX_WRAPPER_HEIGHT = 100;
	const MAX_NAMED_OPTIONS = 30;
	const DATE_SECTIONS = [
		/year/i,
		/month/i,
		/^day|day$/i,
		/hour/i,
		/minute/i,
		/second/i
	];
	const YEAR_INDEX = 0;
	const HOUR_INDEX = 3;
	function isVisuallyHidden(element) {
		const { width, height } = element.getBoundingClientRect();
		return !isVisible(element) || element.ariaHidden === "true" || Math.min(width, height) <= 4;
	}
	function wrappersOf(field) {
		const wrappers = [];
		for (const ancestor of selfAndAncestors(field).slice(1, 5)) {
			if (ancestor.matches("body, form") || ancestor.getBoundingClientRect().height > MAX_WRAPPER_HEIGHT) break;
			wrappers.push(ancestor);
		}
		return wrappers;
	}
	function openerOf(element) {
		const inside = subtree(element.closest("label")?.control ?? element, 200);
		const [shown] = shownMatches(inside, `select, ${OPENERS}`);
		if (shown) return shown.matches("select") ? null : shown;
		const field = inside.find((candidate) => candidate.matches("select, input"));
		if (!field) return element;
		if (!isVisuallyHidden(field)) return field;
		const opener = openerBeside(field);
		if (opener) return opener;
		if (field.matches("select")) return null;
		return wrappersOf(field).find((wrapper) => !isVisuallyHidden(wrapper)) ?? element;
	}
	function labelsFor(element, values) {
		const options = element instanceof HTMLSelectElement ? [...element.options] : [];
		return values.map((text) => options.find(({ value }) => value === text)?.label ?? text);
	}
	function optionFor(opener, wanted) {
		const options = openOptions(opener);
		const wantedText = collapseWhitespace(wanted).toLowerCase();
		for (const read of [
			optionText,
			optionValue,
			optionFirstLine
		]) {
			const found = options.find((option) => read(option)?.toLowerCase() === wantedText);
			if (found) return clippingOf(found).share > .5 ? found : null;
		}
		return null;
	}
	function listState(opener) {
		const options = openOptions(opener);
		const focused = rootOf(opener).activeElement;
		const names = [...new Set(options.map(optionText))].slice(0, MAX_NAMED_OPTIONS).map((words) => JSON.stringify(words));
		return {
			isOpen: opener.ariaExpanded === "true" || opener.ariaExpanded === null && options.some((option) => option.matches(OPTIONS)),
			takesSeveral: options.some((option) => option.closest("[aria-multiselectable=true]")),
			takesText: !!focused?.matches("input:read-write"),
			shown: names.join(),
			missingOptionMessage: names.length ? `${nameOf(opener)} has no such option; it shows ${names.join(", ")}` : `${nameOf(opener)} shows no such option`
		};
	}
	function middleOption(opener) {
		const inView = openOptions(opener).filter((option) => pointsOn(option).length);
		return inView[Math.floor(inView.length / 2)] ?? null;
	}
	function isChosen(option) {
		return option.ariaSelected === "true" || option.ariaChecked === "true";
	}
	function dateKeys(element, text) {
		const sections = sectionsOf(element);
		const parts = text.match(/\d+|[ap](?=m)/gi) ?? [];
		const indexes = sections.map(isoIndexOf);
		const keys = /^\s*\d{4}-\d\d/.test(text) && indexes.includes(YEAR_INDEX) ? keysForIsoDate(parts, indexes) : parts.slice(0, sections.length);
		if (keys.length === sections.length && keys.every(Boolean)) return keys;
		return {
			obstacle: `${nameOf(element)} has ${sections.length} sections; write such as 2026-07-04, or as the field shows it`,
			isFinal: true
		};
	}
	function dateSection(element, index) {
		return sectionsOf(element)[index] ?? null;
	}
	function openerBeside(field) {
		const parent = field.parentElement?.matches("body, form") ? null : field.parentElement;
		const neighbours = [
			field.nextElementSibling,
			parent,
			field.previousElementSibling
		].filter((neighbour) => neighbour !== null).filter((neighbour) => isVisible(neighbour) && !neighbour.matches("label, select"));
		for (const neighbour of neighbours) {
			const openers = shownMatches(subtree(neighbour, 60), OPENERS);
			if (openers.length === 1) return openers[0];
		}
		return neighbours.find((neighbour) => /select|dropdown|chosen|choices|combo/i.test(neighbour.className) || css(neighbour, "cursor") === "pointer");
	}
	function shownMatches(elements, selector) {
		return elements.filter((element) => element.matches(selector) && !isVisuallyHidden(element));
	}
	function openOptions(opener) {
		const owned = shownMatches(["aria-controls", "aria-owns"].flatMap((name) => rootOf(opener).getElementById(opener.getAttribute(name) ?? "") ?? []).flatMap((list) => subtree(list, 2e4)), OPTIONS);
		if (owned.length) return owned;
		const isInPopup = (option) => {
			return selfAndAncestors(option).slice(1, 8).some((ancestor) => isOutOfFlow(ancestor) && !ancestor.contains(opener));
		};
		const all = allElements();
		const marked = shownMatches(all, OPTIONS).filter((option) => !opener.contains(option) && (isInPopup(option) || opener.parentElement?.contains(option)));
		if (marked.length) return marked;
		return shownMatches(all, UNMARKED_OPTIONS).filter((option) => !opener.contains(option) && isInPopup(option));
	}
	function optionText(option) {
		return collapseWhitespace(option.innerText ?? option.textContent);
	}
	function optionValue(option) {
		return option.getAttribute("data-value") ?? option.getAttribute("value");
	}
	function optionFirstLine(option) {
		return collapseWhitespace(option.innerText?.trim().split("\n")[0]);
	}
	function sectionsOf(element) {
		const containers = [element];
		if (element.matches("label") || element.matches("input") && isVisuallyHidden(element)) containers.push(...wrappersOf(element).slice(0, 1));
		for (const container of containers) {
			const sections = subtree(container, 200).filter((inner) => inner.matches("[role=spinbutton]") && isVisible(inner));
			if (sections.length > 1) return sections;
		}
		return [];
	}
	function isoIndexOf(section) {
		const label = section.ariaLabel?.replace(/,.*/, "") ?? "";
		return DATE_SECTIONS.findIndex((pattern) => pattern.test(label));
	}
	function keysForIsoDate(parts, indexes) {
		const isTwelveHour = indexes.includes(-1) && parts.length > HOUR_INDEX;
		const hour = Number(parts[HOUR_INDEX]);
		return indexes.map((index) => {
			if (isTwelveHour && index === -1) return hour < 12 ? "a" : "p";
			if (isTwelveHour && index === HOUR_INDEX) return String(hour % 12 || 12);
			return parts[index] ?? "";
		});
	}
	const PICKED_TYPES = [
		"color",
		"date",
		"datetime-local",
		"month",
		"range",
		"time",
		"week"
	];
	const NON_TEXT_TYPES = [
		"button",
		"checkbox",
		"file",
		"image",
		"radio",
		"reset",
		"submit"
	];
	const MAX_LISTED_OPTIONS = 30;
	async function waitUntilDrawn() {
		await nextFrame();
		await nextFrame();
	}
	async function aim(wanted, mustBeEnabled, isInFrame) {
		const element = clickTargetFor(wanted);
		const obstacle = whyNotReady(element, { mustBeEnabled });
		if (obstacle) return obstacle;
		if (isInFrame) scrollAsPerson(element, "nearest", "nearest");
		scrollUntilReachable(element);
		await nextFrame();
		const place = describeBox(element);
		await nextFrame();
		if (describeBox(element) !== place && !movesForEver(element)) return { obstacle: `${nameOf(element)} is still moving` };
		const point = reachablePoint(element);
		if (point) return point;
		return (element.role === "combobox" ? pointUnderOwnParts(element) : void 0) ?? { obstacle: whyUnreachable(element) };
	}
	async function throughFrame(frame, { x, y }) {
		const pointInParent = () => {
			const box = frame.getBoundingClientRect();
			return {
				x: box.x + (frame.clientLeft + cssNumber(frame, "padding-left") + x) * (box.width / frame.offsetWidth),
				y: box.y + (frame.clientTop + cssNumber(frame, "padding-top") + y) * (box.height / frame.offsetHeight)
			};
		};
		if (interceptor(frame, pointInParent())) scrollAsPerson(frame, "center", "center");
		if (interceptor(frame, pointInParent())) {
			const target = pointInParent();
			scrollBy({
				left: target.x - innerWidth / 2,
				top: target.y - innerHeight / 2,
				behavior: "instant"
			});
		}
		await waitUntilDrawn();
		const obstacle = whyNotReady(frame, { mustBeEnabled: false });
		if (obstacle) return obstacle;
		const point = pointInParent();
		const cover = interceptor(frame, point);
		return cover ? { obstacle: `its frame is covered by ${nameOf(cover)}` } : point;
	}
	function announceChange(element) {
		element.dispatchEvent(new Event("input", {
			bubbles: true,
			composed: true
		}));
		element.dispatchEvent(new Event("change", { bubbles: true }));
	}
	function takeFocus(element) {
		const obstacle = whyNotReady(element, { mustBeEnabled: true });
		if (obstacle) return obstacle;
		let host = element;
		while (host.parentElement?.isContentEditable) host = host.parentElement;
		if (!pointsOn(host).length) scrollAsPerson(host, "center", "nearest");
		host.focus({ preventScroll: true });
		if (host.contains(host.getRootNode().activeElement)) return true;
		return { obstacle: `${nameOf(element)} does not take the focus` };
	}
	function focusAsPerson(element) {
		return clippingOf(element).share || isVisuallyHidden(element) ? takeFocus(element) : { obstacle: whyUnreachable(element) };
	}
	function enterField(element, replaces) {
		const field = controlOf(element, "input, textarea, select, [contenteditable]");
		const isText = field.matches("textarea") || field.matches("input") && !NON_TEXT_TYPES.includes(field.type);
		if (replaces && field.matches("select")) return "list";
		if (replaces && field.matches("[type=checkbox], [type=radio]")) return "box";
		if (replaces && !isText && !field.isContentEditable) return {
			obstacle: `${nameOf(field)} is not a field that takes text`,
			isFinal: true
		};
		if (field.readOnly) return { obstacle: `${nameOf(field)} is read-only` };
		const hadFocus = field.getRootNode().activeElement === field;
		const focus = scrollToField(field) ?? takeFocus(field);
		if (focus !== true) return focus;
		if (PICKED_TYPES.includes(field.type)) return "picked";
		if (hadFocus && !replaces) return "typed";
		if (isText) field.select();
		else if (field.isContentEditable) getSelection()?.selectAllChildren(field);
		if (!replaces) getSelection()?.modify("move", "forward", "documentboundary");
		return "typed";
	}
	function isEmptyField(element) {
		return controlOf(element, "input, textarea").value === "";
	}
	function pickValue(element, value) {
		const field = controlOf(element, "input");
		const before = field.value;
		field.value = value.trim();
		if (field.value.toLowerCase() !== value.trim().toLowerCase()) {
			field.value = before;
			return {
				obstacle: `a ${field.type} field does not take that; write such as 2026-07-04, 13:45, #ff8800 or a number in range`,
				isFinal: true
			};
		}
		announceChange(field);
		return true;
	}
	function chooseOptions(element, wanted, isAsRecorded) {
		const list = controlOf(element, "select");
		if (!(list instanceof HTMLSelectElement)) return {
			obstacle: `${nameOf(list)} is not a <select>`,
			isFinal: true
		};
		if (wanted.length !== 1 && !list.multiple) return {
			obstacle: `${nameOf(list)} takes one option`,
			isFinal: true
		};
		const options = [...list.options];
		const chosen = wanted.map((text) => {
			return options.find(({ value, label }) => (isAsRecorded ? collapseWhitespace(label) : value) === text) ?? options.find(({ label }) => collapseWhitespace(label).toLowerCase() === collapseWhitespace(text).toLowerCase());
		});
		if (chosen.includes(void 0)) {
			const labels = options.slice(0, MAX_LISTED_OPTIONS).map(({ label }) => JSON.stringify(label));
			const more = options.length > labels.length ? ", …" : "";
			return { obstacle: `${nameOf(list)} has no such option; it has ${labels.join(", ")}${more}` };
		}
		if (chosen.some((option) => option?.matches(":disabled"))) return { obstacle: "that option is disabled" };
		if (isAsRecorded) {
			const obstacle = whyNotReady(list, { mustBeEnabled: true });
			if (obstacle) return obstacle;
		} else {
			const focus = scrollToField(list) ?? takeFocus(list);
			if (focus !== true) return focus;
		}
		if (list.multiple) for (const option of options) option.selected = chosen.includes(option);
		else list.selectedIndex = chosen[0]?.index ?? -1;
		announceChange(list);
		return true;
	}
	function fileFieldOf(element) {
		const field = controlOf(element, "input[type=file]");
		return field.type === "file" ? field : null;
	}
	function takesFiles(field, count) {
		if (count > 1 && !field.multiple) return {
			obstacle: `${nameOf(field)} takes one file`,
			isFinal: true
		};
		if (isDisabled(field)) return { obstacle: `${nameOf(field)} is disabled` };
		return true;
	}
	function bringIntoView(element) {
		scrollAsPerson(element, "center", "nearest");
	}
	async function reveal(element) {
		scrollTemporarilyTo(element);
		await waitUntilDrawn();
	}
	async function scrollPosition(node) {
		const MAX_READINGS = 30;
		const start = node instanceof Element ? node : document.elementFromPoint(innerWidth / 2, innerHeight / 2) ?? document.documentElement;
		const scrollers = new Set([...selfAndAncestors(start).filter(hasContentToScroll), pageScroller()]);
		const read = () => [...scrollers].map(describeScroll).join("\n");
		let position = "";
		for (let readings = 0; readings < MAX_READINGS && position !== read(); readings++) {
			position = read();
			await waitUntilDrawn();
		}
		return position;
	}
	function nextFrame() {
		return new Promise((resolve) => {
			requestAnimationFrame(resolve);
			setTimeout(resolve, 200);
		});
	}
	function whyNotReady(element, { mustBeEnabled }) {
		if (!element.isConnected) return { obstacle: "it has left the page" };
		if (!isVisible(element)) return { obstacle: `${nameOf(element)} is not visible` };
		if (mustBeEnabled && isDisabled(element)) return { obstacle: `${nameOf(element)} is disabled` };
	}
	function pointUnderOwnParts(field) {
		const wrapper = wrappersOf(field).at(-1);
		return pointsOn(field).find((point) => {
			const cover = interceptor(field, point);
			if (!cover) return true;
			if (!wrapper?.contains(cover)) return false;
			return cover.contains(field) || /label|placeholder|value|item|selection/i.test(`${cover.localName} ${cover.className}`);
		});
	}
	function reachablePoint(element) {
		return pointsOn(element).find((point) => !interceptor(element, point));
	}
	function scrollUntilReachable(element) {
		for (const block of [
			"center",
			"end",
			"start"
		]) if (!reachablePoint(element)) scrollAsPerson(element, block, "center");
	}
	function clickTargetFor(element) {
		if (isDisabled(element) || reachablePoint(element)) return element;
		if (element instanceof HTMLInputElement && element.matches("[type=checkbox], [type=radio]")) return [...element.labels ?? []].find(isVisible) ?? element;
		if (element.matches("select, input:is([aria-hidden], [role=combobox])") && isVisuallyHidden(element)) return openerOf(element) ?? element;
		return element;
	}
	function scrollToField(field) {
		const obstacle = whyNotReady(field, { mustBeEnabled: true });
		if (obstacle) return obstacle;
		if (rootOf(field).activeElement === field) return void 0;
		const shown = selfAndAncestors(field).find((ancestor) => !isVisuallyHidden(ancestor)) ?? field;
		scrollUntilReachable(shown);
		return pointUnderOwnParts(shown) ? void 0 : { obstacle: whyUnreachable(shown) };
	}
	function movesForEver(element) {
		return selfAndAncestors(element).some((ancestor) => ancestor.getAnimations().some((animation) => animation.effect?.getComputedTiming().endTime === 1e400));
	}
	function whyUnreachable(element) {
		const name = nameOf(element);
		const [point] = pointsOn(element);
		if (!point) {
			const { clipper, share } = clippingOf(element);
			if (!share) return `${name} is cut off by ${nameOf(clipper)} (overflow: ${css(clipper, "overflow")}), which no person can scroll`;
			if (document.scrollingElement && !isUserScrollable(document.scrollingElement, "y")) return `${name} is off-screen, and the page has overflow: hidden, so no person can scroll to it`;
			return `${name} is off-screen, where no scrolling reaches: ${describeBox(element)}`;
		}
		if (css(element, "pointer-events") === "none") return `${name} has pointer-events: none`;
		if (selfAndAncestors(element).some((ancestor) => ancestor.hasAttribute("inert"))) return `${name} is inert`;
		return `${name} is covered by ${nameOf(interceptor(element, point) ?? element)}`;
	}
	function controlOf(element, selector) {
		if (element.matches(selector) || element.isContentEditable) return element;
		const inside = subtree(element, 200).filter((descendant) => descendant.matches(selector));
		return element.closest("label")?.control ?? (inside.length === 1 ? inside[0] : element);
	}
	function hasContentToScroll(element) {
		if (!/auto|scroll/.test(css(element, "overflow"))) return false;
		return element.scrollHeight > element.clientHeight || element.scrollWidth > element.clientWidth;
	}
	function describeScroll(scroller) {
		const position = `(${rounded(scroller.scrollLeft)}, ${rounded(scroller.scrollTop)})`;
		const limit = `(${scroller.scrollWidth - scroller.clientWidth}, ${scroller.scrollHeight - scroller.clientHeight})`;
		return `${nameOf(scroller)} is scrolled to ${position} of ${limit}`;
	}
	function fillClipboard(page, text, html) {
		const fill = (event) => {
			event.stopImmediatePropagation();
			event.preventDefault();
			event.clipboardData?.setData("text/plain", text);
			if (html) event.clipboardData?.setData("text/html", html);
		};
		addEventListener("copy", fill, { capture: true });
		const isCopied = page.execCommand("copy");
		removeEventListener("copy", fill, { capture: true });
		return isCopied;
	}
	const INK = "#d6006f";
	const MASK = "#44444c";
	const LABEL_HEIGHT = 15;
	async function drawOn(_page, png, area, masks, outlines) {
		const context = await canvasOf(png);
		const scale = context.canvas.width / area.width;
		context.setTransform(scale, 0, 0, scale, -area.x * scale, -area.y * scale);
		Object.assign(context, {
			font: "bold 12px sans-serif",
			textBaseline: "middle",
			strokeStyle: INK,
			fillStyle: MASK,
			lineWidth: 2
		});
		for (const { x, y, width, height } of masks) context.fillRect(x - 1, y - 1, width + 2, height + 2);
		for (const [, { x, y, width, height }] of outlines) context.strokeRect(x - 1, y - 1, width + 2, height + 2);
		const taken = outlines.map(([, box]) => DOMRect.fromRect(box));
		for (const [label, box] of outlines) {
			const place = placeFor(context.measureText(label).width + 6, box, area, taken);
			taken.push(place, place);
			context.fillStyle = INK;
			context.fillRect(place.x, place.y, place.width, place.height);
			context.fillStyle = "white";
			context.fillText(label, place.x + 3, place.y + LABEL_HEIGHT / 2 + 1);
		}
		return context.canvas.toDataURL().replace(/^.*?,/, "");
	}
	function placeFor(width, box, area, taken) {
		const places = [
			{
				x: box.x - 2,
				y: box.y - LABEL_HEIGHT
			},
			{
				x: box.x + box.width,
				y: box.y
			},
			{
				x: box.x - width,
				y: box.y
			},
			{
				x: box.x - 2,
				y: box.y + box.height
			}
		].map((corner) => {
			const x = Math.max(area.x, Math.min(corner.x, area.x + area.width - width));
			const y = Math.max(area.y, Math.min(corner.y, area.y + area.height - LABEL_HEIGHT));
			return new DOMRect(x, y, width, LABEL_HEIGHT);
		});
		const hiddenArea = (place) => taken.reduce((sum, other) => sum + areaOf(overlap(place, other)), 0);
		return places.reduce((best, place) => hiddenArea(place) < hiddenArea(best) - width ? place : best);
	}
	const LIVE_REGIONS = "[role=alert], [role=status], [role=alertdialog], [aria-live]:not([aria-live=off])";
	const MESSAGE_NAMES = /toast|snackbar|notif(y|ication)|flash|alert|error|invalid|validation|feedback|messagelist/i;
	const MAX_MESSAGE_LENGTH = 400;
	const MAX_MESSAGES = 8;
	const MAX_COMPARED = 100;
	const reported = new WeakMap();
	const invalidFields = new Set();
	addEventListener("invalid", ({ target }) => invalidFields.add(target), true);
	function newMessages() {
		const fresh = new Set();
		for (const { element, text } of withoutNested(shownMessages())) {
			if (reported.get(element) !== text) fresh.add(text);
			reported.set(element, text);
		}
		const bubbles = [...invalidFields].filter((field) => field.matches(":focus") && field.validationMessage).map((field) => `${field.validationMessage} (${nameOf(field)})`);
		invalidFields.clear();
		return [...bubbles, ...fresh].slice(0, MAX_MESSAGES);
	}
	function shownMessages() {
		const all = allElements();
		const fieldErrors = all.filter((element) => element.ariaInvalid === "true").flatMap(descriptionsOf);
		const candidates = all.filter((element) => element.matches(LIVE_REGIONS) || fieldErrors.includes(element) || isNamedAsMessage(element));
		const messages = [];
		for (const element of candidates) {
			if (messages.length >= MAX_COMPARED) break;
			if ((element.textContent ?? "").length > 5 * MAX_MESSAGE_LENGTH) continue;
			const text = element.checkVisibility({ visibilityProperty: true }) ? collapseWhitespace(element.innerText) : "";
			if (!text) reported.delete(element);
			else if (text.length <= MAX_MESSAGE_LENGTH) messages.push({
				element,
				text
			});
		}
		return messages;
	}
	function descriptionsOf(field) {
		return ["aria-errormessage", "aria-describedby"].flatMap((name) => field.getAttribute(name)?.split(/\s+/) ?? []).flatMap((id) => rootOf(field).getElementById(id) ?? []);
	}
	function isNamedAsMessage(element) {
		return MESSAGE_NAMES.test(`${element.getAttribute("class")} ${element.getAttribute("id")}`) && !element.closest("a, button, label, legend") && !element.querySelector("input, select, textarea, label");
	}
	function withoutNested(messages) {
		const isInside = (inner, outer) => inner !== outer && selfAndAncestors(inner.element).includes(outer.element);
		const withoutWrappers = messages.filter((outer) => {
			return !messages.filter((inner) => isInside(inner, outer)).some(({ element, text }) => text === outer.text || element.matches(LIVE_REGIONS));
		});
		return withoutWrappers.filter((inner) => !withoutWrappers.some((outer) => isInside(inner, outer)));
	}
	const MAX_EDITOR_LENGTH = 2e4;
	function selectedPlaces(editor) {
		const { anchorNode, anchorOffset = 0, focusNode, focusOffset = 0 } = getSelection() ?? {};
		if (!anchorNode || !focusNode || !editor.contains(anchorNode) || !editor.contains(focusNode)) return void 0;
		if ((editor.textContent ?? "").length > MAX_EDITOR_LENGTH) return void 0;
		return [placeOf(editor, anchorNode, anchorOffset), placeOf(editor, focusNode, focusOffset)];
	}
	function selectPlaces(editor, places) {
		if (String(selectedPlaces(editor)) === String(places)) return true;
		const [anchor, focus] = places.map((place) => pointAt(editor, place));
		if (anchor && focus) getSelection()?.setBaseAndExtent(anchor.node, anchor.offset, focus.node, focus.offset);
		return !!anchor && !!focus;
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
	function pointAt(parent, place) {
		let rest = place;
		for (const [index, child] of [...parent.childNodes].entries()) {
			const length = lengthOf(child);
			if (child instanceof Text && rest <= length) return {
				node: child,
				offset: rest
			};
			if (rest === 0) return {
				node: parent,
				offset: index
			};
			if (rest < length) return pointAt(child, rest - 1);
			rest -= length;
		}
		return rest === 0 ? {
			node: parent,
			offset: parent.childNodes.length
		} : void 0;
	}
	async function aimAsRecorded(element, { at: offset, scrolls = [] }, mustBeEnabled, isInFrame) {
		scrollAsRecorded(element, scrolls);
		const recordedPoint = () => {
			const box = element.getBoundingClientRect();
			return {
				x: box.x + (offset?.[0] ?? box.width / 2),
				y: box.y + (offset?.[1] ?? box.height / 2)
			};
		};
		if (element.matches("html, body")) {
			const point = recordedPoint();
			return clickReaches(element, point) ? point : { obstacle: "something else is at that place on the page" };
		}
		const aimed = await aim(element, mustBeEnabled, isInFrame && !scrolls.length);
		if ("obstacle" in aimed) return aimed;
		return [recordedPoint(), aimed].find((candidate) => clickReaches(element, candidate)) ?? { obstacle: `another control lies over ${nameOf(element)}` };
	}
	function focusAsRecorded(element, selection, scrolls) {
		if (element.matches("html, body")) document.activeElement?.blur();
		else if (element.getRootNode().activeElement !== element) {
			const focus = takeFocus(element);
			if (focus !== true) return focus;
		}
		if (selection === "all" && element.isContentEditable) getSelection()?.selectAllChildren(element);
		else if (selection === "all" && element.value) element.select?.();
		else if (typeof selection === "object" && selection.range) element.setSelectionRange?.(...selection.range);
		else if (typeof selection === "object" && selection.places) selectPlaces(element, selection.places);
		scrollAsRecorded(element, scrolls);
		return true;
	}
	function focusByScript(element) {
		element.focus({ preventScroll: true });
	}
	function clickByScript(element) {
		element.dispatchEvent(new MouseEvent("click", {
			bubbles: true,
			cancelable: true,
			composed: true
		}));
	}
	function setByScript(field, value) {
		field.value = value;
		announceChange(field);
	}
	function drawsTexts(_page, texts) {
		const drawnTexts = new Set();
		for (const element of allElements()) {
			const children = [...element.childNodes, ...element.shadowRoot?.childNodes ?? []];
			for (const text of runsOfText(children)) if (texts.includes(text) && element.checkVisibility({
				visibilityProperty: true,
				opacityProperty: true
			})) drawnTexts.add(text);
		}
		return texts.map((text) => drawnTexts.has(text));
	}
	function clickReaches(element, point) {
		const top = innermostElementAt(point);
		if (!top) return false;
		if (top.closest("label")?.control === element) return true;
		if (element.matches("html, body")) return top.matches("html, body");
		const subject = subjectOf([top, ...ancestorsOf(top)]);
		const isInnerControl = subject !== element && subject.matches("button, a[href], [role=button]") && ancestorsOf(subject).includes(element);
		return !interceptor(element, point) && !isInnerControl;
	}
	function innermostElementAt({ x, y }) {
		let top = document.elementFromPoint(x, y);
		while (top?.shadowRoot) {
			const inner = top.shadowRoot.elementFromPoint(x, y);
			if (!inner || inner === top) break;
			top = inner;
		}
		return top;
	}
	function runsOfText(siblings) {
		const runs = [""];
		for (const node of siblings) if (node instanceof Text) runs[runs.length - 1] += node.data;
		else if (node instanceof Element) runs.push("");
		return runs.map(oneLine);
	}
	exports.addTemporaryStyle = addTemporaryStyle;
	exports.aim = aim;
	exports.aimAsRecorded = aimAsRecorded;
	exports.announceChange = announceChange;
	exports.areaOf = areaOf;
	exports.boundedAlong = boundedAlong;
	exports.boxesOf = boxesOf;
	exports.bringIntoView = bringIntoView;
	exports.canvasOf = canvasOf;
	exports.chooseOptions = chooseOptions;
	exports.clickByScript = clickByScript;
	exports.clippersOf = clippersOf;
	exports.clippingOf = clippingOf;
	exports.collapseWhitespace = collapseWhitespace;
	exports.containersOf = containersOf;
	exports.containingProperty = containingProperty;
	exports.countMatches = countMatches;
	exports.countVisible = countVisible;
	exports.css = css;
	exports.cssNumber = cssNumber;
	exports.dateKeys = dateKeys;
	exports.dateSection = dateSection;
	exports.describeBox = describeBox;
	exports.describeOverflow = describeOverflow;
	exports.draftOf = draftOf;
	exports.drawOn = drawOn;
	exports.drawsTexts = drawsTexts;
	exports.elementOf = elementOf;
	exports.encloses = encloses;
	exports.enterField = enterField;
	exports.fileFieldOf = fileFieldOf;
	exports.fillClipboard = fillClipboard;
	exports.firstMatch = firstMatch;
	exports.focusAsPerson = focusAsPerson;
	exports.focusAsRecorded = focusAsRecorded;
	exports.focusByScript = focusByScript;
	exports.interceptor = interceptor;
	exports.isChosen = isChosen;
	exports.isDisabled = isDisabled;
	exports.isEmptyField = isEmptyField;
	exports.isOutOfFlow = isOutOfFlow;
	exports.isUserScrollable = isUserScrollable;
	exports.isVisible = isVisible;
	exports.isVisuallyHidden = isVisuallyHidden;
	exports.itemsOf = itemsOf;
	exports.labelsFor = labelsFor;
	exports.layoutParent = layoutParent;
	exports.listState = listState;
	exports.markerOf = markerOf;
	exports.maskField = maskField;
	exports.maskPrefilledFields = maskPrefilledFields;
	exports.maskedHtmlOf = maskedHtmlOf;
	exports.middleOption = middleOption;
	exports.nameOf = nameOf;
	exports.nearest = nearest;
	exports.neverScroll = neverScroll;
	exports.newMessages = newMessages;
	exports.openerOf = openerOf;
	exports.optionFor = optionFor;
	exports.overlap = overlap;
	exports.pageScroller = pageScroller;
	exports.pageState = pageState;
	exports.parentOf = parentOf;
	exports.pickValue = pickValue;
	exports.pointsOn = pointsOn;
	exports.prefilledFields = prefilledFields;
	exports.px = px;
	exports.readElement = readElement;
	exports.reveal = reveal;
	exports.rootOf = rootOf;
	exports.rounded = rounded;
	exports.scrollAsPerson = scrollAsPerson;
	exports.scrollAsRecorded = scrollAsRecorded;
	exports.scrollPosition = scrollPosition;
	exports.scrollTemporarilyTo = scrollTemporarilyTo;
	exports.search = search;
	exports.searchResult = searchResult;
	exports.selfAndAncestors = selfAndAncestors;
	exports.setByScript = setByScript;
	exports.shownIn = shownIn;
	exports.showsText = showsText;
	exports.sizeOf = sizeOf;
	exports.stackAt = stackAt;
	exports.subtree = subtree;
	exports.takeFocus = takeFocus;
	exports.takesFiles = takesFiles;
	exports.throughFrame = throughFrame;
	exports.useStorage = useStorage;
	exports.viewport = viewport;
	exports.waitUntilDrawn = waitUntilDrawn;
	exports.wrappersOf = wrappersOf;
	return exports;
})({});
return library;
})()
