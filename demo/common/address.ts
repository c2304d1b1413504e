const PAGE_PATHS = { arena: './', plaza: 'plaza/', four: 'four/', compare: 'compare/', physics: 'physics/' }
export type Page = keyof typeof PAGE_PATHS

export const query = new URLSearchParams(location.search)
export const roomName: string = query.get('room') || 'arena'

/** Where the demo is served from, which behind a proxy is not the top of the site. */
export function demoRoot(from: Page): URL {
  return new URL(from === 'arena' ? './' : '../', location.href)
}

/** The address of another page of the demo, in the same room. */
export function pageUrl(from: Page, to: Page): URL {
  const url = new URL(PAGE_PATHS[to], demoRoot(from))
  const room = query.get('room')
  if (room) url.searchParams.set('room', room)
  return url
}
