import { type Page, pageUrl } from './address.js'
import { type Child, element } from './dom.js'

const PAGE_TITLES: [Page, string][] = [
  ['arena', 'Arena'],
  ['plaza', 'Plaza'],
  ['four', 'Four nodes'],
  ['compare', 'Smoothers'],
  ['physics', 'Physics'],
]

/** Puts the bar that every page shares at the top of the body, with the page's own actions at its end. */
export function mountHeader(current: Page, ...actions: Child[]): void {
  const links = PAGE_TITLES.map(([page, title]) =>
    element('a', { href: pageUrl(current, page).href, 'aria-current': page === current && 'page' }, title),
  )
  document.body.prepend(
    element(
      'header',
      { class: 'top-bar' },
      element('h1', {}, 'reckon-mesh'),
      element('nav', { 'aria-label': 'Views' }, ...links),
      element('div', { class: 'actions' }, ...actions),
    ),
  )
}

/** A link that opens the same page in a new tab, which joins the room as one more node. */
export function anotherNodeLink(current: Page = 'arena'): HTMLAnchorElement {
  const href = pageUrl(current, current).href
  return element(
    'a',
    { class: 'button primary', href, target: '_blank', rel: 'noopener' },
    'Open another node',
  )
}
