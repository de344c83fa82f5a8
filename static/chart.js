// A chart's figures are also in its table, which needs no script. This file shows those of one column, chosen by mouse,
// finger or arrow key.
(() => {
  /** The space between a column and its tooltip, in pixels. */
  const gap = 8;

  /** @param {EventTarget | null} target */
  function cursorOf(target) {
    return target instanceof Element ? target.closest('.chart-cursor') : null;
  }

  /** @param {Element | null} cursor */
  function hide(cursor) {
    cursor?.querySelector('[data-current]')?.removeAttribute('data-current');
  }

  /**
   * @param {Element} cursor
   * @param {number} wanted The index of a column, which may be past either end.
   */
  function show(cursor, wanted) {
    const index = Math.max(0, Math.min(wanted, cursor.children.length - 1));
    const column = /** @type {HTMLElement} */ (cursor.children[index]);
    hide(cursor);
    column.setAttribute('data-current', '');
    cursor.setAttribute('aria-valuenow', String(index));
    cursor.setAttribute('aria-valuetext', column.dataset.text ?? '');

    // The tooltip goes on the side with more room, and never leaves the plot.
    const tooltip = /** @type {HTMLElement} */ (column.firstElementChild);
    const isOnTheLeft = 2 * index < cursor.children.length;
    const beside = isOnTheLeft ? column.offsetLeft + column.offsetWidth + gap : column.offsetLeft - tooltip.offsetWidth - gap;
    tooltip.style.left = `${Math.max(0, Math.min(beside, cursor.clientWidth - tooltip.offsetWidth))}px`;
  }

  /** @param {PointerEvent} event */
  function followPointer({ target, clientX }) {
    const cursor = cursorOf(target);
    if (!cursor) return;
    const { left, width } = cursor.getBoundingClientRect();
    show(cursor, Math.floor(((clientX - left) / width) * cursor.children.length));
  }

  function hideAll() {
    document.querySelectorAll('.chart-cursor').forEach(hide);
  }

  document.addEventListener('pointermove', followPointer);
  document.addEventListener('pointerdown', (event) => {
    hideAll();
    followPointer(event);
  });

  // A finger hides what it points at, so its tooltip stays until the next touch.
  document.addEventListener('pointerout', ({ target, pointerType }) => {
    if (pointerType === 'mouse') hide(cursorOf(target));
  });

  document.addEventListener('focusin', ({ target }) => {
    const cursor = cursorOf(target);
    if (cursor) show(cursor, Number(cursor.ariaValueNow));
  });
  document.addEventListener('focusout', ({ target }) => hide(cursorOf(target)));
  addEventListener('resize', hideAll);

  document.addEventListener('keydown', (event) => {
    if (event.key === 'Escape') hideAll();
    const cursor = cursorOf(event.target);
    if (!cursor || event.altKey || event.ctrlKey || event.metaKey) return;

    /** @type {Record<string, number | undefined>} */
    const moves = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -7, PageUp: 7, Home: -Infinity, End: Infinity };
    const move = moves[event.key];
    if (move === undefined) return;
    event.preventDefault();
    show(cursor, Number(cursor.ariaValueNow) + move);
  });
})();
