/** The keys that work a control, and so must not also reach the game. Letters never do, except in a text box. */
const CONTROL_KEYS = /^(Arrow|Page|Home|End|Enter|Space|NumpadEnter)/

/**
 * Keeps a game's keys and the panel's apart. A click leaves the focus on a control, where the player's next Space
 * would press it again. So a control that was reached by the pointer gives the focus back at the first key, and
 * only one that was reached by the keyboard is worked by the keyboard.
 */
export function separateKeys(root: ShadowRoot, signal: AbortSignal): void {
  let clicked: Element | null = null
  /** Where the focus was in the page, such as on a canvas that listens for keys. */
  let before: EventTarget | null = null
  const listen = <Name extends keyof HTMLElementEventMap>(
    name: Name,
    listener: (event: HTMLElementEventMap[Name]) => void,
  ): void => root.addEventListener(name, listener as EventListener, { signal })

  const noteClick = ({ type, detail }: MouseEvent): void => {
    // A click that a key made has no count. The focus moves only after this event.
    if (type === 'click' && detail === 0) return
    setTimeout(() => {
      clicked = root.activeElement
      if (
        before instanceof HTMLElement &&
        type === 'click' &&
        clicked?.matches(':not(select, [type=number])')
      )
        giveBack()
    })
  }
  const giveBack = (): void => {
    if (clicked instanceof HTMLElement) clicked.blur()
    if (before instanceof HTMLElement) before.focus({ preventScroll: true })
  }

  listen('pointerdown', noteClick)
  listen('click', noteClick)
  listen('focusin', ({ relatedTarget }) => {
    if (!root.contains(relatedTarget as Node | null)) before = relatedTarget
  })
  listen('focusout', () => {
    clicked = null
  })
  listen('keydown', (event) => {
    const target = event.target as HTMLElement
    if (event.key === 'Tab' || event.ctrlKey || event.metaKey || event.altKey) return
    if (target.matches('[type=number]') && !/^Key[A-DF-Z]/.test(event.code)) event.stopPropagation()
    else if (target === clicked) {
      event.preventDefault()
      giveBack()
    } else if (CONTROL_KEYS.test(event.code)) event.stopPropagation()
    // A list would jump to the option that starts with that letter.
    else if (event.key.length === 1) event.preventDefault()
  })
  // A game that listens on the window must not shoot or turn because the panel was used.
  for (const name of ['pointerdown', 'mousedown', 'touchstart', 'click', 'wheel'] as const)
    listen(name, (event) => event.stopPropagation())
}
