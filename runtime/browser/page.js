// Runs in each document before the page's scripts, and defines the functions that the crawler calls.
(() => {
  'use strict';
  // A page may replace these globals.
  const {Map, Set, Math, Promise, Proxy, Reflect, Event, URL, MutationObserver, performance} = window;
  const getStyle = getComputedStyle.bind(window);
  const startTimeout = setTimeout.bind(window);
  const requestFrame = requestAnimationFrame.bind(window);
  const requestIdle = requestIdleCallback.bind(window);
  const stopLoading = stop.bind(window);
  const openDocument = document.open;
  const {replaceState} = history;

  // Scheduled work. It shows whether a page that makes no request is about to change.

  const SHORT_DELAY = 500; // as networkIdleTime
  const MAX_ACTION_DELAY = 1500; // a longer timer is not taken for the response to an action
  const MAX_ACTION_DURATION = 3000;
  const MAX_ACTION_DEPTH = 2; // of nested timers, so that a loop does not count

  const timers = new Map(); // by kind and ID
  let action = {startTime: performance.now()}; // the load, and then the latest input
  let runningTimer = null;
  let needsFrame = false;
  let isUnloaded = false;
  let hasMutated = false;
  const mutations = new MutationObserver(() => {
    hasMutated = true;
    mutations.disconnect();
  });

  function interceptCalls(owner, name, apply) {
    owner[name] = new Proxy(owner[name], {apply});
  }

  function trackTimers(kind, startName, cancelName) {
    const repeats = startName === 'setInterval';
    interceptCalls(window, startName, (start, self, args) => {
      const callback = args[0];
      if (typeof callback !== 'function') return Reflect.apply(start, self, args);
      const delay = kind === 'timeout' && +args[1] || 0;
      const timer = {
        delay, repeats, dueTime: performance.now() + delay,
        action: runningTimer?.action ?? action, depth: (runningTimer?.depth ?? 0) + 1,
      };
      args[0] = function (...values) {
        if (isUnloaded) return;
        if (!repeats) timers.delete(kind + id);
        runningTimer = timer;
        try {
          return Reflect.apply(callback, this, values);
        } finally {
          runningTimer = null;
        }
      };
      const id = Reflect.apply(start, self, args);
      needsFrame ||= kind === 'frame' && !runningTimer; // an animation loop does not count
      timers.set(kind + id, timer);
      return id;
    });
    interceptCalls(window, cancelName, (cancel, self, args) => {
      timers.delete(kind + args[0]);
      return Reflect.apply(cancel, self, args);
    });
  }

  trackTimers('timeout', 'setTimeout', 'clearTimeout');
  trackTimers('timeout', 'setInterval', 'clearInterval');
  trackTimers('frame', 'requestAnimationFrame', 'cancelAnimationFrame');
  trackTimers('idle', 'requestIdleCallback', 'cancelIdleCallback');
  for (const observer of [IntersectionObserver, ResizeObserver]) {
    interceptCalls(observer.prototype, 'observe', (observe, self, args) => {
      needsFrame = true; // observers are notified only after a frame
      return Reflect.apply(observe, self, args);
    });
  }

  function waitForFrame() {
    return new Promise(resolve => {
      requestFrame(() => startTimeout(resolve));
      startTimeout(resolve, 1000); // a hidden document has no frames
    });
  }

  function beginAction() {
    for (const frame of listWindows(window)) frame[Symbol.for('spidergen')]?.resetAction();
  }

  function resetAction() {
    action = {startTime: performance.now()};
    needsFrame = true;
    hasMutated = false;
    mutations.observe(document, {subtree: true, childList: true, characterData: true});
  }

  function listWindows(top) {
    const frames = [...top.document.querySelectorAll('iframe, frame')].filter(frame => frame.contentDocument);
    return [top, ...frames.flatMap(frame => listWindows(frame.contentWindow))];
  }

  function getOwnState() {
    const now = performance.now();
    const pending = [...timers.values()];
    const ofAction = pending.filter(t => t.action === action && !t.repeats && t.depth <= MAX_ACTION_DEPTH);
    return {
      hasTimers: needsFrame || pending.some(t => (t.repeats ? t.delay : t.dueTime - now) <= SHORT_DELAY),
      actionDelays: now - action.startTime < MAX_ACTION_DURATION ? ofAction.map(t => t.delay) : [],
      hasMutated,
    };
  }

  async function flushFrame() {
    if (!needsFrame) return;
    needsFrame = false;
    await waitForFrame();
  }

  async function getState() {
    if (document.readyState !== 'complete') return {isLoaded: false};
    const listHelpers = () => listWindows(window).flatMap(frame => frame[Symbol.for('spidergen')] ?? []);
    // A frame that is removed never answers.
    await Promise.race([
      Promise.all(listHelpers().map(helper => helper.flushFrame())),
      new Promise(resolve => startTimeout(resolve, 1000)),
    ]);
    // This lets queued tasks run, such as the slices of a framework's rendering.
    await new Promise(resolve => requestIdle(resolve, {timeout: 50}));
    const states = listHelpers().map(helper => helper.getOwnState());
    return {
      isLoaded: true,
      hasTimers: states.some(state => state.hasTimers),
      hasActionTimers: states.some(state => state.actionDelays.some(delay => delay <= MAX_ACTION_DELAY)),
      hasShortActionTimers: states.some(state => state.actionDelays.some(delay => delay <= SHORT_DELAY)),
      hasMutated: states.some(state => state.hasMutated),
      elementCount: document.getElementsByTagName('*').length,
    };
  }

  // Markup. The page is copied as it is displayed: with its open shadow roots and its same-origin frames.

  const INDEX_ATTRIBUTE = 'data-spidergen-index';
  let inertDocument;
  let indexedElements = []; // by the value of INDEX_ATTRIBUTE in the latest markup
  const collections = new Map(); // by step: the rows that scrolling has collected

  function copyChildren(parent, copy, options) {
    for (let child = parent.firstChild; child; child = child.nextSibling) copyNode(child, copy, options);
  }

  // copyNode appends a copy of node to parent. options.replacements maps an element to the nodes to put in its place.
  function copyNode(node, parent, options) {
    if (node.nodeType !== 1) return void parent.appendChild(inertDocument.importNode(node));
    const name = node.localName;
    // Neither applies any longer, and both would mislead the crawler's parser.
    if (name === 'noscript' || name === 'meta' && node.httpEquiv?.toLowerCase() === 'refresh') return;
    if (options.replacements?.has(node)) {
      for (const row of options.replacements.get(node)) parent.appendChild(row.cloneNode(true));
      return;
    }
    if (name === 'slot' && node.getRootNode().host) {
      const assigned = node.assignedNodes();
      for (const child of assigned.length ? assigned : node.childNodes) copyNode(child, parent, options);
      return;
    }
    // A parser would drop the content of a frameset.
    const copy = name === 'frameset' ? inertDocument.createElement('div') :
      inertDocument.importNode(node, name === 'template');
    parent.appendChild(copy);
    if (options.elements) {
      copy.setAttribute(INDEX_ATTRIBUTE, options.elements.push(node) - 1);
      if (name === 'input') copy.toggleAttribute('checked', node.checked);
      if (name === 'option') copy.toggleAttribute('selected', node.selected);
    }
    if (node.baseURI !== options.baseURI) makeURLsAbsolute(node, copy);
    if (node.shadowRoot) {
      copyChildren(node.shadowRoot, copy, options);
      copyUnassignedChildren(node, copy, options);
    } else if (name === 'iframe' || name === 'frame') {
      copyFrameContent(node, parent, options);
    } else if (name !== 'template') {
      copyChildren(node, copy, options);
    }
  }

  // A host's children that no slot shows can still be selected.
  function copyUnassignedChildren(host, copy, options) {
    for (const child of host.children) {
      if (child.assignedSlot) continue;
      const previous = copy.lastChild;
      copyNode(child, copy, options);
      if (copy.lastChild !== previous) copy.lastChild.setAttribute?.('hidden', '');
    }
  }

  // The content follows its frame, since a parser reads the inside of an iframe as text.
  function copyFrameContent(frame, parent, options) {
    const body = frame.contentDocument?.body;
    if (!body?.firstChild) return;
    const content = parent.appendChild(inertDocument.createElement('frame-content'));
    content.toggleAttribute('hidden', !isVisible(frame));
    copyChildren(body, content, options);
  }

  function makeURLsAbsolute(element, copy) {
    for (const name of ['href', 'src', 'action']) {
      const url = element.hasAttribute(name) && URL.parse(element.getAttribute(name), element.baseURI);
      if (url) copy.setAttribute(name, url.href);
    }
  }

  function copyElement(element, options) {
    inertDocument ??= document.implementation.createHTMLDocument('');
    const holder = inertDocument.createElement('div');
    copyNode(element, holder, {baseURI: document.baseURI, ...options});
    return holder.firstChild;
  }

  function serializePage(maxLength, options) {
    const doctype = document.compatMode === 'CSS1Compat' ? '<!DOCTYPE html>' : '';
    const html = doctype + copyElement(document.documentElement, options).outerHTML;
    return {
      url: location.href,
      html: html.length > maxLength ? '' : html.toWellFormed(),
      length: html.length,
      isParsed: document.readyState !== 'loading',
      hasInlineScript: [...document.scripts].some(script => !script.src && /^$|script|module/.test(script.type)),
    };
  }

  function getIndexedMarkup(maxLength) {
    indexedElements = [];
    return serializePage(maxLength, {elements: indexedElements});
  }

  // getMarkup puts each step's collected rows in the place of the rows that the page has now.
  function getMarkup(maxLength, rowIndexesByStep) {
    const replacements = new Map();
    for (const [step, collection] of collections) {
      const rows = listCollectableRows(collection, rowIndexesByStep[step] ?? []);
      const sorted = [...collection.rows.values()].sort((a, b) => a.top - b.top || a.left - b.left);
      const copies = sorted.map(row => row.copy);
      for (const row of rows) replacements.set(row, []);
      if (rows.length) replacements.set(rows[0], copies);
      else if (copies.length) return {...serializePage(maxLength, {}), hasLostRows: true};
    }
    return serializePage(maxLength, {replacements});
  }

  // Input.

  let target = null; // of the current step

  function getElements(indexes) {
    return indexes.map(index => indexedElements[index]).filter(element => element?.isConnected);
  }

  function getParent(element) {
    return element.assignedSlot ?? element.parentElement ?? element.getRootNode().host ??
      element.ownerDocument.defaultView?.frameElement ?? null;
  }

  function listAncestors(element) {
    const ancestors = [];
    for (let ancestor = element; ancestor; ancestor = getParent(ancestor)) ancestors.push(ancestor);
    return ancestors;
  }

  function getBox(element) {
    return [...element.getClientRects()].find(box => box.width > 0 && box.height > 0);
  }

  function isVisible(element) {
    return !!getBox(element) && element.checkVisibility({visibilityProperty: true});
  }

  function isDisabled(element) {
    return element.matches(':disabled') || !!element.closest('[aria-disabled="true"]') ||
      element.classList.contains('disabled');
  }

  // findClickPoint returns the centre of the element's part in the viewport, or else what receives a click there.
  function findClickPoint(element) {
    const view = element.ownerDocument.defaultView;
    const box = getBox(element);
    if (!box) return {};
    const x = (Math.max(box.left, 0) + Math.min(box.right, view.innerWidth)) / 2;
    const y = (Math.max(box.top, 0) + Math.min(box.bottom, view.innerHeight)) / 2;
    return hitTest(element, x, y);
  }

  function hitTest(element, x, y) {
    let hit = element.ownerDocument.elementFromPoint(x, y);
    for (let inner; (inner = hit?.shadowRoot?.elementFromPoint(x, y)) && inner !== hit;) hit = inner;
    const isHit = hit && (listAncestors(hit).includes(element) || hit.closest('label')?.control === element ||
      hit === element.getRootNode().host); // slotted text belongs to the host
    if (!isHit) return {cover: hit};
    const frame = element.ownerDocument.defaultView.frameElement;
    if (!frame) return {x, y};
    const box = frame.getBoundingClientRect();
    const style = getStyle(frame);
    return hitTest(frame, x + box.left + frame.clientLeft + parseFloat(style.paddingLeft),
      y + box.top + frame.clientTop + parseFloat(style.paddingTop));
  }

  function describeElement(element) {
    const className = element.classList[0];
    return element.localName + (element.id ? '#' + element.id : className ? '.' + className : '');
  }

  // The prepare functions choose the target among a selector's matches. A result with a problem names what is wrong.

  function chooseTarget(indexes) {
    const elements = getElements(indexes);
    const visible = elements.filter(isVisible);
    target = visible.find(element => !isDisabled(element));
    if (target) return {};
    const problem = visible.length ? 'the element is disabled' : elements.length ? 'the element is hidden' :
      'no element matches';
    return {problem, isGone: true};
  }

  async function prepareClick(indexes) {
    const choice = chooseTarget(indexes);
    if (choice.problem) return choice;
    if (findClickPoint(target).x === undefined) {
      target.scrollIntoView({block: 'center', inline: 'center', behavior: 'instant'});
    }
    const before = findClickPoint(target);
    await waitForFrame();
    const {x, y, cover} = findClickPoint(target);
    if (cover) return {problem: describeElement(cover) + ' covers the element'};
    if (x === undefined) return {problem: 'the element is outside the viewport'};
    return x === before.x && y === before.y ? {x, y} : {problem: 'the element is moving'};
  }

  function clickByScript(indexes) {
    const [element] = getElements(indexes);
    if (!element) return {problem: 'no element matches'};
    if (element.click) element.click();
    else element.dispatchEvent(new MouseEvent('click', {bubbles: true}));
    return {};
  }

  function prepareFill(indexes) {
    const choice = chooseTarget(indexes);
    if (choice.problem) return choice;
    target = target.control ?? target;
    if (!target.matches('input, textarea') && !target.isContentEditable) {
      return {problem: describeElement(target) + ' is not a text field'};
    }
    if (target.readOnly) return {problem: 'the field is read-only'};
    target.focus();
    if (target.getRootNode().activeElement !== target && !target.isContentEditable) {
      return {problem: 'the field does not take the focus'};
    }
    if (target.select) target.select();
    else target.ownerDocument.getSelection().selectAllChildren(target);
    // These have no fixed key sequence.
    return {isPicker: /^(date|time|datetime-local|month|week|color|range)$/.test(target.type)};
  }

  function notifyChange(element) {
    for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, {bubbles: true, composed: true}));
  }

  function setPickerValue(value) {
    // React ignores a value that is assigned through the element's own property.
    Reflect.set(Object.getPrototypeOf(target), 'value', value, target);
    notifyChange(target);
    return target.value === value.toLowerCase() || target.value === value ? {} :
      {problem: `the value is not valid for a field of type ${target.type}`};
  }

  function selectOption(indexes, value) {
    // Widgets hide the select element that they wrap.
    const selects = getElements(indexes).map(element => element.control ?? element).filter(e => e.options);
    const select = selects.find(isVisible) ?? selects[0];
    if (!select) return indexes.length ? {problem: 'it is not a select element'} : chooseTarget(indexes);
    if (isDisabled(select)) return {problem: 'the element is disabled', isGone: true};
    const options = [...select.options].filter(option => !option.disabled);
    const option = options.find(o => o.value === value) ?? options.find(o => o.label.trim() === value.trim());
    if (!option) {
      const labels = options.slice(0, 20).map(o => o.label.trim());
      return {problem: 'no option has that value or label; the labels are ' + labels.join(', ')};
    }
    select.focus();
    option.selected = true;
    notifyChange(select);
    return {};
  }

  function maskFields() {
    for (const element of listElements(document).filter(e => e.matches('input, textarea') || e.isContentEditable)) {
      element.style.setProperty('-webkit-text-security', 'disc', 'important');
    }
  }

  // Scrolling.

  let scroll = null; // of the current step

  function listElements(root) {
    return [...root.querySelectorAll('*')].flatMap(element => {
      const inner = element.shadowRoot ?? element.contentDocument;
      return inner ? [element, ...listElements(inner)] : element;
    });
  }

  function isRootScroller(element) {
    return element === element.ownerDocument.scrollingElement;
  }

  function isScrollable(element) {
    if (element.scrollHeight <= element.clientHeight + 1 || !element.clientHeight) return false;
    if (isRootScroller(element)) return true;
    const {body, documentElement} = element.ownerDocument;
    const scrollsViewport = element === body && getStyle(documentElement).overflowY === 'visible';
    return !scrollsViewport && /auto|scroll/.test(getStyle(element).overflowY) && !element.matches('textarea, select');
  }

  function findScrollers() {
    if (!scroll.target) return listElements(document).filter(isScrollable);
    const getArea = element => element.clientWidth * element.clientHeight;
    const inner = scroll.target.shadowRoot ?? scroll.target.contentDocument ?? scroll.target;
    const findInside = () => listElements(inner).filter(isScrollable).sort((a, b) => getArea(b) - getArea(a))[0];
    const outer = listAncestors(scroll.target).find(isScrollable);
    const scroller = outer === scroll.target || isRootScroller(scroll.target) ? outer : findInside() ?? outer;
    return scroller ? [scroller] : [];
  }

  function listLines(element) {
    return new Set((element.innerText ?? '').split('\n').map(line => line.trim()).filter(line => line));
  }

  // prepareScroll takes null for indexes if the step has no selector. step is null unless it collects rows.
  async function prepareScroll(indexes, step, rowIndexes) {
    scroll = {target: indexes && getElements(indexes).find(isVisible)};
    if (indexes && !scroll.target) return chooseTarget(indexes);
    if (step === null) {
      scroll.initialLines = findScrollers().map(scroller => [scroller, listLines(scroller)]);
      return {};
    }
    const rows = getElements(rowIndexes).filter(row => !scroll.target || listAncestors(row).includes(scroll.target));
    // The rows show which element scrolls. A target that is not their ancestor is only a hint.
    const row = rows.find(isVisible) ?? getElements(rowIndexes).find(isVisible);
    if (!row && !scroll.target) return {problem: 'no element matches collect', isGone: true};
    const root = row && (listAncestors(row).slice(1).find(isScrollable) ?? document.scrollingElement);
    const container = rows.length ? scroll.target : null;
    scroll.target = root ?? findScrollers()[0] ?? scroll.target;
    scroll.collection = {scroller: scroll.target, container, rows: new Map(), lastWindow: [], shift: 0};
    collections.set(step, scroll.collection);
    beginAction();
    scroll.target.scrollTo({top: 0, behavior: 'instant'});
    return {};
  }

  // scrollDown moves by most of a screen, so that each row is displayed, or else to the end.
  function scrollDown(toEnd) {
    if (scroll.target?.isConnected === false) return {problem: 'the page replaced the element that scrolls'};
    let hasMoved = false;
    for (const scroller of findScrollers()) {
      const top = scroller.scrollTop;
      scroller.scrollBy({top: toEnd ? scroller.scrollHeight : scroller.clientHeight * 0.8, behavior: 'instant'});
      hasMoved ||= scroller.scrollTop > top + 0.5;
    }
    return {hasMoved, remaining: measureScroll().remaining};
  }

  function measureScroll() {
    let height = 0;
    let remaining = 0;
    for (const scroller of findScrollers()) {
      height += scroller.scrollHeight;
      remaining += scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;
    }
    return {height, remaining: Math.round(remaining), elementCount: document.getElementsByTagName('*').length};
  }

  // hasRemovedRows reports whether most of the text that a scroller had at first is gone.
  function hasRemovedRows() {
    return scroll.initialLines.some(([scroller, initial]) => {
      const removedCount = initial.difference(listLines(scroller)).size;
      return scroller.scrollTop > 0 && removedCount >= 3 && removedCount > initial.size / 2;
    });
  }

  // listCollectableRows leaves out nested matches, and rows that do not scroll, such as a sticky header.
  function listCollectableRows({scroller, container}, indexes) {
    const matches = new Set(getElements(indexes));
    return [...matches].filter(row => {
      const ancestors = listAncestors(row);
      const inside = ancestors.slice(0, ancestors.indexOf(scroller));
      return ancestors.includes(scroller) && (!container || ancestors.includes(container)) && isVisible(row) &&
        !inside.slice(1).some(ancestor => matches.has(ancestor)) &&
        !inside.slice(0, 2).some(element => /sticky|fixed/.test(getStyle(element).position));
    });
  }

  // estimateShift returns how far the list has moved its rows since the previous window, as it does when it measures
  // their heights or drops the first ones.
  function estimateShift(previous, current) {
    const previousByContent = Map.groupBy(previous, row => row.content);
    const votes = new Map();
    for (const row of current) {
      for (const old of previousByContent.get(row.content) ?? []) {
        const shift = Math.round(row.top - old.top);
        if (Math.abs(shift) <= 1) return 0;
        votes.set(shift, (votes.get(shift) ?? 0) + 1);
      }
    }
    return [...votes].sort((a, b) => b[1] - a[1] || Math.abs(a[0]) - Math.abs(b[0]))[0]?.[0] ?? 0;
  }

  // collectRows identifies a row by its position in the list, since a list reuses elements and rows may be equal.
  function collectRows(indexes) {
    const {collection} = scroll;
    const {scroller, rows} = collection;
    const origin = isRootScroller(scroller) ? {top: 0, left: 0} : scroller.getBoundingClientRect();
    const current = listCollectableRows(collection, indexes).map(element => {
      const box = element.getBoundingClientRect();
      const links = [...element.querySelectorAll('a')].map(link => link.getAttribute('href'));
      return {
        element, content: element.textContent + element.getAttribute('href') + links,
        top: box.top - origin.top + scroller.scrollTop, left: Math.round(box.left - origin.left),
      };
    }).filter(row => row.top > -1000); // lists park unused elements far above their start
    if (!current.length) return;
    collection.shift += estimateShift(collection.lastWindow, current);
    const previousByContent = Map.groupBy(collection.lastWindow, row => row.content);
    const keys = new Set();
    for (const row of current) {
      const top = Math.round(row.top - collection.shift);
      const nearbyKey = [0, -1, 1, -2, 2].map(offset => `${top + offset} ${row.left}`).find(key => rows.has(key));
      const same = previousByContent.get(row.content)?.find(old => old.element === row.element && !keys.has(old.key));
      // A row that stays displayed may move when one above it changes its height.
      const hasMoved = same && rows.get(nearbyKey)?.content !== row.content &&
        Math.abs(rows.get(same.key).top - top) < scroller.clientHeight / 2;
      row.key = hasMoved ? same.key : nearbyKey ?? `${top} ${row.left}`;
      while (keys.has(row.key)) row.key += '+';
      keys.add(row.key);
      rows.set(row.key, {top, left: row.left, content: row.content, copy: copyElement(row.element, {})});
    }
    collection.lastWindow = current;
  }

  // unloadPage turns the document into a blank one at path, which costs far less than a navigation. No listener, timer
  // or request of the page remains.
  function unloadPage(path) {
    isUnloaded = true;
    stopLoading();
    Reflect.apply(openDocument, document, []).close();
    const policy = Object.assign(document.createElement('meta'), {
      httpEquiv: 'Content-Security-Policy', content: "default-src 'none'",
    });
    document.head.appendChild(policy);
    Reflect.apply(replaceState, history, [null, '', location.origin + path]);
    return location.href;
  }

  Object.defineProperty(window, Symbol.for('spidergen'), {
    value: {
      beginAction, resetAction, flushFrame, getOwnState, getState, getIndexedMarkup, getMarkup,
      prepareClick, clickByScript, prepareFill, setPickerValue, selectOption, maskFields,
      prepareScroll, scrollDown, measureScroll, hasRemovedRows, collectRows, unloadPage,
    },
  });
})();
