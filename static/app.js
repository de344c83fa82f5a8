// Every page works without this file. It makes sure that a failed htmx request is seen, looks after the focus and the
// scroll position when a page is swapped in, and adds copy buttons.

/**
 * @typedef {object} Exchange The part of htmx's request context that is used here.
 * @property {{method: string}} request
 * @property {{status: number, headers: Headers}} response
 * @property {{redirect?: string}} hx
 * @property {string} text
 * @property {Element} sourceElement
 * @property {Event} sourceEvent
 */

document.documentElement.classList.add('js');

/** @param {string} message */
function showFailure(message) {
  const toast = document.getElementById('failure');
  const text = toast?.querySelector('p');
  if (toast && text) {
    text.textContent = message;
    toast.hidden = !message;
  }
  if (message) document.querySelector('.toast-passing')?.remove();
}

/**
 * @param {string} name
 * @param {(exchange: Exchange, event: Event) => void} listener
 */
function onHtmx(name, listener) {
  document.addEventListener(name, (event) => listener(/** @type {CustomEvent} */ (event).detail.ctx, event));
}

// A 422 is a form with its problems marked, and is swapped in. Any other failure leaves the page, and what was typed, alone.
onHtmx('htmx:after:request', ({ response, hx, text, sourceElement }, event) => {
  if (response.status < 400 || response.status === 422 || hx.redirect) {
    // An element that polls must not take away a message before it is read.
    if (!sourceElement.matches('[role="status"]')) showFailure('');
    return;
  }
  event.preventDefault();
  const isOwnMessage = response.headers.has('X-Failure-Text');
  showFailure(isOwnMessage ? text : `The server answered ${response.status}. Try again.`);
});

onHtmx('htmx:error', (exchange) => {
  const advice = exchange?.request?.method === 'POST' ? 'The change may not have been saved. It is safe to try again.' : 'Check your connection and try again.';
  showFailure(`The server could not be reached. ${advice}`);
});

let shownPath = location.pathname;
onHtmx('htmx:before:swap', ({ sourceElement }) => {
  // Another page of a list is read from the top. So is a page that a link in a table has narrowed, whose filters are there.
  if (sourceElement.matches('[data-pager] a, tbody a')) shownPath = '';
});
onHtmx('htmx:after:swap', ({ sourceElement }) => {
  // An element that polls must not take the focus from someone who is typing.
  if (sourceElement.matches('[role="status"]')) return;
  const focusTarget = document.querySelector('[aria-invalid="true"]') ?? document.querySelector('[data-focus]');
  if (focusTarget instanceof HTMLElement) {
    focusTarget.focus();
  } else if (location.pathname !== shownPath) {
    scrollTo(0, 0);
  }
  // Swapping removes the focused link; without this a keyboard would start again from the top.
  if (document.activeElement === document.body) document.getElementById('page')?.focus({ preventScroll: true });
  shownPath = location.pathname;
});

/** @param {HTMLElement} button */
async function copy(button) {
  const source = button.closest('[data-snippet]')?.querySelector('code');
  if (!source) return;
  try {
    await navigator.clipboard.writeText(source.textContent ?? '');
    button.textContent = 'Copied';
  } catch {
    // Browsers offer no clipboard over plain HTTP.
    getSelection()?.selectAllChildren(source);
    button.textContent = 'Selected';
  }
  setTimeout(() => (button.textContent = 'Copy'), 2000);
}

document.addEventListener('click', ({ target }) => {
  if (!(target instanceof HTMLElement)) return;
  if (target.matches('[data-copy]')) void copy(target);
  if (target.matches('[data-print]')) window.print();
  if (target.matches('[data-dismiss]')) showFailure('');
});

document.addEventListener('change', ({ target }) => {
  if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement)) return;
  if (target.matches('[data-submit]')) target.form?.requestSubmit();
  if (target instanceof HTMLInputElement && target.matches('[data-check-all]')) {
    const boxes = target.closest('table, fieldset')?.querySelectorAll('input[type="checkbox"]:enabled') ?? [];
    for (const box of boxes) /** @type {HTMLInputElement} */ (box).checked = target.checked;
  }
});

// Only a form can carry a request to another site. Sent while the page loads, it takes that page's place in the history.
addEventListener('load', () => {
  const form = document.querySelector('[data-submit-on-load]');
  if (form instanceof HTMLFormElement) form.submit();
});
