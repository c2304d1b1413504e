type Attributes = Record<string, string | number | boolean | undefined>
export type Child = Node | string

/** A part of the panel. `refresh` is called twice a second while it can be seen, and after each input. */
export interface Part {
  readonly element: HTMLElement
  refresh?(): void
}

/** Builds an element. Strings become text nodes, so nothing that a peer says is ever read as markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  { style, ...attributes }: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const created = document.createElement(tag)
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined && value !== false)
      created.setAttribute(name, value === true ? '' : String(value))
  // As an attribute, a page's security policy could forbid it.
  if (style) created.style.cssText = String(style)
  created.append(...children)
  return created
}

export function button(label: string, onClick: () => void, attributes: Attributes = {}): HTMLButtonElement {
  return Object.assign(element('button', { type: 'button', ...attributes }, label), { onclick: onClick })
}

/** Leaves unchanged text alone, which spares a layout and keeps the user's selection. */
export function setText(target: Node, text: string): void {
  if (target.textContent !== text) target.textContent = text
}

/** A paragraph that says whatever `text` returns, and is hidden while that is nothing. */
export function line(text: () => string | undefined, attributes: Attributes = { class: 'hint' }): Part {
  const paragraph = element('p', attributes)
  return {
    element: paragraph,
    refresh() {
      setText(paragraph, text() ?? '')
      paragraph.hidden = !paragraph.textContent
    },
  }
}

export function group(container: HTMLElement, ...parts: (Part | HTMLElement)[]): Part {
  container.append(...parts.map((part) => (part instanceof HTMLElement ? part : part.element)))
  return {
    element: container,
    refresh() {
      for (const part of parts) if (!(part instanceof HTMLElement)) part.refresh?.()
    },
  }
}

export function card(className: string, ...parts: (Part | HTMLElement)[]): Part {
  return group(element('section', { class: `card ${className}` }), ...parts)
}

/** A card that starts closed. */
export function folded(
  title: string,
  ...parts: (Part | HTMLElement)[]
): Part & { element: HTMLDetailsElement } {
  const body = card('', ...parts)
  const details = element('details', {}, element('summary', {}, title), body.element)
  return { element: details, refresh: () => details.open && body.refresh?.() }
}

/** Clears a canvas and matches it to its size on the page, for drawing in CSS pixels. */
export function fitCanvas(canvas: HTMLCanvasElement): CanvasRenderingContext2D | null {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) =>
    Math.round(size * devicePixelRatio),
  )
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height })
  const context = canvas.getContext('2d')
  context?.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0)
  context?.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight)
  return context
}
