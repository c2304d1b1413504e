import { ReckonError } from '../api/error.js'
import type { Kinds } from '../api/kinds.js'
import type { Messages, Transactions } from '../api/messages.js'
import type { Room } from '../api/room.js'
import { openRoom } from '../room.js'
import { withFreshToken } from './fresh-token.js'
import { checkJoinOptions, type JoinOptions } from './join-options.js'
import { createRealPlatform, type Environment } from './real-platform.js'

const PAGE_CACHED =
  "the page went into the browser's back-forward cache, so this node left; join again on the next `pageshow`"

/** `joinRoom` in a given environment. A join that fails leaves nothing running. */
export async function join<K extends Kinds, M extends Messages, T extends Transactions>(
  environment: Environment,
  options: JoinOptions<K, M, T>,
): Promise<Room<K, M, T>> {
  checkJoinOptions(options)
  const {
    url: _url,
    iceServers: _servers,
    iceTransportPolicy: _policy,
    signal,
    token,
    ...roomOptions
  } = options
  const aborted = (): ReckonError =>
    new ReckonError('aborted', 'joinRoom was aborted', { cause: signal?.reason })
  if (signal?.aborted) throw aborted()

  const onHiding = [onPageHide, finishLeaving]
  const platform = createRealPlatform(environment, options, () => {
    for (const listener of onHiding) globalThis.removeEventListener?.('pagehide', listener)
  })
  const { room, core } =
    typeof token === 'function'
      ? openRoom(withFreshToken(platform, token, onTokenError), roomOptions)
      : openRoom(platform, { ...roomOptions, token })
  const leave = (): void => room.leave()

  function onTokenError(error: ReckonError): void {
    core.events.after(() =>
      room.server === 'connecting' ? core.close(error) : core.events.emit('error', error),
    )
  }

  function onPageHide({ persisted }: PageTransitionEvent): void {
    if (!persisted) leave()
    // With nobody to tell, a page that the Back button may restore only sleeps.
    else if (room.peers.size > 0) core.events.after(() => core.close(new ReckonError('left', PAGE_CACHED)))
  }

  /** Firefox aborts whichever script is running as it decides to end a tab's process, and still calls the next listener. */
  function finishLeaving({ persisted }: PageTransitionEvent): void {
    if (!persisted) core.mesh.leave()
  }

  for (const listener of onHiding) globalThis.addEventListener?.('pagehide', listener)
  signal?.addEventListener('abort', leave)
  try {
    await core.joined
    if (signal?.aborted) throw aborted()
    return room
  } catch (error) {
    leave()
    throw signal?.aborted ? aborted() : error
  } finally {
    signal?.removeEventListener('abort', leave)
  }
}
