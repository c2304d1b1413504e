import { type Child, element } from './dom.js'

/** Shows a plain message over a `.stage`. Remove the returned element to take it away. */
export function showNotice(
  stage: HTMLElement,
  title: string,
  detail: string,
  ...actions: Child[]
): HTMLElement {
  const notices = stage.querySelector('.notices') ?? stage.appendChild(element('div', { class: 'notices' }))
  const text = element('p', {}, element('strong', {}, title), ' ', detail)
  return notices.appendChild(element('div', { class: 'notice', role: 'alert' }, text, ...actions))
}
