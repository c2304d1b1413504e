type Attributes = Record<string, string | number | boolean | undefined>
export type Child = Node | string

/** Builds an element. Strings become text nodes, so nothing that a peer says is ever read as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const created = document.createElement(tag)
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === false) continue
    created.setAttribute(name, value === true ? '' : String(value))
  }
  created.append(...children)
  return created
}

export function button(label: string, onClick: () => void, attributes: Attributes = {}): HTMLButtonElement {
  const created = element('button', { type: 'button', ...attributes }, label)
  created.addEventListener('click', onClick)
  return created
}

/** An element that the page's HTML is known to hold. */
export function byId(id: string): HTMLElement {
  const found = document.getElementById(id)
  if (!found) throw new Error(`the page has no element #${id}`)
  return found
}

/** Leaves unchanged text alone, which spares a layout and keeps the user's selection. */
export function setText(target: Node, text: string): void {
  if (target.textContent !== text) target.textContent = text
}

/** Runs `refresh` now, and then at an interval while the page can be seen. A hidden tab keeps no timer. */
export function refreshWhileVisible(refresh: () => void, intervalMs: number): void {
  let timer: ReturnType<typeof setInterval> | undefined
  function restart(): void {
    clearInterval(timer)
    if (!document.hidden) timer = setInterval(refresh, intervalMs)
    refresh()
  }
  document.addEventListener('visibilitychange', restart)
  restart()
}

/** A dot in a node's colour. */
export function swatch(colour: string): HTMLElement {
  const dot = element('span', { class: 'swatch' })
  dot.style.setProperty('--swatch', colour)
  return dot
}
