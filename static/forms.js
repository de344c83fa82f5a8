// Every form works without this file. It keeps a save from being cut short, and keeps what was typed in one form, and the
// focus, when another form of the same page is sent.
/* global onHtmx, showFailure -- from app.js */
(() => {
  /** @typedef {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} Control */

  const shownPrefix = '_shown.';

  /** @type {HTMLFormElement | null} The form whose save is under way. */
  let saving = null;
  /** What that form held when it was sent. */
  let savedData = new FormData();
  /** The address of a link that was clicked meanwhile. */
  let heldLink = '';
  /** The text of the button that sent the last form. */
  let pressed = '';
  /** @type {{form: string, name: string, values: string[], shown: string[]}[]} */
  let edits = [];

  /** @param {HTMLFormElement} form */
  function identityOf(form) {
    const hidden = [...form.querySelectorAll('input[type="hidden"]:not([name^="_"])')];
    const subject = form.method === 'post' ? hidden.map((input) => input.outerHTML) : [];
    return JSON.stringify([form.method, form.dataset.form, subject, controlsOf(form)[0]?.name]);
  }

  /** @param {string} identity */
  function findForm(identity) {
    return [...document.forms].find((form) => identityOf(form) === identity);
  }

  /** @param {HTMLFormElement} form */
  function controlsOf(form) {
    return /** @type {Control[]} */ ([...form.querySelectorAll('input[name]:not([type="hidden"]), select[name], textarea[name]')]);
  }

  /**
   * @param {Control} control
   * @returns {control is HTMLInputElement}
   */
  function isCheckable(control) {
    return control.type === 'checkbox' || control.type === 'radio';
  }

  /** @param {Control} control */
  function isEdited(control) {
    if (control instanceof HTMLSelectElement) {
      const initial = [...control.options].find((option) => option.defaultSelected) ?? control.options[0];
      return control.value !== initial?.value;
    }
    if (control instanceof HTMLInputElement && isCheckable(control)) return control.checked !== control.defaultChecked;
    return control.value !== control.defaultValue;
  }

  /**
   * Notes the edits in the page's other forms, except to a value that was just replaced with a button, such as Inherit.
   * @param {HTMLFormElement} sent
   */
  function collectEdits(sent) {
    const sentData = new FormData(sent);
    const isButton = controlsOf(sent).length === 0;
    return [...document.forms].flatMap((form) => {
      if (form === sent || !form.dataset.form) return [];
      const data = new FormData(form);
      // A refused form comes back with what was typed as its initial values.
      const wasRefused = form.querySelector('[aria-invalid="true"]') !== null;
      const names = controlsOf(form).flatMap((control) => (wasRefused || isEdited(control) ? [control.name] : []));
      return [...new Set(names)]
        .filter((name) => !(isButton && sentData.has(shownPrefix + name)))
        .map((name) => ({
          form: identityOf(form),
          name,
          values: data.getAll(name).map(String),
          shown: data.getAll(shownPrefix + name).map(String),
        }));
    });
  }

  /**
   * Notes what was typed in a form while its own save was under way.
   * @param {HTMLFormElement} form
   */
  function collectLateEdits(form) {
    const data = new FormData(form);
    return [...new Set(controlsOf(form).map((control) => control.name))]
      .map((name) => ({ form: identityOf(form), name, values: data.getAll(name).map(String), shown: [] }))
      .filter(({ name, values }) => values.join('\n') !== savedData.getAll(name).join('\n'));
  }

  /** What the field showed is put back too, so that a change that someone else made meanwhile is still a conflict. */
  function restoreEdits() {
    for (const { form: identity, name, values, shown } of edits) {
      const form = findForm(identity);
      if (!form) {
        if (identity.startsWith('["post"')) showFailure('A form that you had changed is no longer on this page, so those changes were not saved.');
        continue;
      }

      for (const control of controlsOf(form).filter((c) => c.name === name)) {
        if (control instanceof HTMLInputElement && isCheckable(control)) control.checked = values.includes(control.value);
        else control.value = values[0] ?? '';
        if (isEdited(control)) control.closest('details')?.setAttribute('open', '');
      }

      if (shown.length === 0) continue;
      for (const input of form.querySelectorAll(`[name="${CSS.escape(shownPrefix + name)}"]`)) input.remove();
      form.prepend(...shown.map((value) => Object.assign(document.createElement('input'), { type: 'hidden', name: shownPrefix + name, value })));
    }
    edits = [];
  }

  /** @param {string} identity */
  function restoreFocus(identity) {
    if (document.querySelector('[aria-invalid="true"], [data-focus]')) return;
    const form = findForm(identity);
    const buttons = [...(form?.querySelectorAll('button:not([hidden])') ?? [])];
    const button = buttons.find((b) => b.textContent === pressed) ?? buttons.at(-1);
    if (!(button instanceof HTMLElement)) return;
    button.closest('details')?.setAttribute('open', '');
    button.focus({ preventScroll: true });
  }

  // These two run before htmx's own listeners, which would abort the save in favor of the new request.
  document.addEventListener('submit', (event) => {
    if (saving) {
      event.preventDefault();
      event.stopImmediatePropagation();
      if (event.target !== saving) showFailure('Another change is still being saved. Try this one again in a moment.');
      return;
    }
    pressed = event.submitter?.textContent ?? '';
  }, true);

  document.addEventListener('click', (event) => {
    const link = event.target instanceof Element ? event.target.closest('a[href]') : null;
    if (!saving || !(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    heldLink = link.href;
  }, true);

  addEventListener('beforeunload', (event) => {
    if (saving) event.preventDefault();
  });

  onHtmx('htmx:before:request', ({ request, sourceElement }) => {
    if (request.method !== 'POST' || !(sourceElement instanceof HTMLFormElement)) return;
    saving = sourceElement;
    savedData = new FormData(saving);
    saving.setAttribute('aria-busy', 'true');
  });

  // The save is over when its answer leads to another page, so leaving needs no warning.
  onHtmx('htmx:after:request', ({ hx, sourceElement }) => {
    if (hx.redirect && sourceElement === saving) saving = null;
  });

  onHtmx('htmx:before:swap', ({ sourceElement }) => {
    if (!(sourceElement instanceof HTMLFormElement)) return;
    edits = collectEdits(sourceElement);
    if (sourceElement === saving) edits.push(...collectLateEdits(saving));
  });

  // Once a swap has removed the form, htmx names the swap's target as the source. The event still has the form.
  onHtmx('htmx:after:swap', ({ sourceEvent }) => {
    const sourceElement = sourceEvent?.target;
    if (!(sourceElement instanceof HTMLFormElement)) return;
    restoreEdits();
    if (sourceElement.method === 'post') restoreFocus(identityOf(sourceElement));
  });

  onHtmx('htmx:finally:request', ({ sourceEvent, response }) => {
    if (!saving || sourceEvent?.target !== saving) return;
    saving.removeAttribute('aria-busy');
    saving = null;

    // A refused form, or a secret that is shown only once, must be seen before the page is left.
    const mayLeave = response !== undefined && response.status < 400 && !document.querySelector('[data-focus]');
    if (heldLink && mayLeave) location.assign(heldLink);
    heldLink = '';
  });
})();
