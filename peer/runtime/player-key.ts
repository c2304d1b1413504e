const KEY_ITEM = 'reckon-mesh:player-key'
/** Set while a page has the key. A new tab that was given a copy of this storage finds it so. */
const IN_USE_ITEM = 'reckon-mesh:player-key-in-use'

let key: string | undefined

/**
 * A `playerKey` that lasts as long as this tab, through reloads. Another tab is another player, even if it was
 * duplicated or opened from this one. Where there is no `sessionStorage`, it lasts as long as the page or process.
 */
export function playerKeyOfTab(): string {
  if (key) return key
  const random = crypto.getRandomValues(new Uint32Array(4))
  key = [...random].map((word) => word.toString(36).padStart(7, '0')).join('')
  try {
    const stored = sessionStorage.getItem(KEY_ITEM)
    if (stored && (!sessionStorage.getItem(IN_USE_ITEM) || isAfterCrash())) key = stored
    sessionStorage.setItem(KEY_ITEM, key)
    sessionStorage.setItem(IN_USE_ITEM, 'yes')
    addEventListener('pagehide', () => sessionStorage.removeItem(IN_USE_ITEM))
    addEventListener('pageshow', () => sessionStorage.setItem(IN_USE_ITEM, 'yes'))
  } catch {
    // Node has no such storage, and a browser may forbid it.
  }
  return key
}

/** A page that crashed, or that the browser discarded to save memory, never said that it had done with the key. */
function isAfterCrash(): boolean {
  const [navigation] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[]
  return navigation?.type === 'reload' || (document as { wasDiscarded?: boolean }).wasDiscarded === true
}
