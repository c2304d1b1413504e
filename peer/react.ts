import { useCallback, useEffect, useRef, useState, useSyncExternalStore } from 'react'
import { DEFAULT_KIND } from '../protocol/entity-messages.js'
import type { Entity, SpawnOptions } from './api/entity.js'
import type { ReckonError } from './api/error.js'
import type { EntityOf, Kinds, SpawnOptionsOf } from './api/kinds.js'
import type { Messages, Transactions } from './api/messages.js'
import type { Planar } from './api/motion.js'
import type { Peer } from './api/peer.js'
import type { Room, RoomEvents } from './api/room.js'
import type { Reducer, SharedState } from './api/world.js'
import { coreOf } from './core-of.js'
import { joinRoom } from './runtime/browser.js'
import type { JoinOptions } from './runtime/join-options.js'

/** What `useRoom` gives: neither while it joins, and then one or the other. */
export interface RoomState<
  K extends Kinds = Kinds,
  M extends Messages = Messages,
  T extends Transactions = Transactions,
> {
  /** Undefined until it has joined. */
  room?: Room<K, M, T>
  error?: ReckonError
}

type Listenable = { on(name: keyof RoomEvents, listener: () => void): () => void }

const NONE: readonly never[] = []
const JOINING = {}

/** Rooms whose `useRoom` has been cleaned up. React may still run other effects with one, before it renders again. */
const LEAVING = new WeakSet<object>()

function isOpen(room: object): boolean {
  return !LEAVING.has(room) && !coreOf(room).mesh.hasLeft
}

/**
 * Joins while the component is mounted, and again after the Back button. A change of `url`, `room`, `match`, `password` or
 * a `token` that is a string joins anew; the other options are read once for each join.
 */
export function useRoom<
  K extends Kinds = Kinds,
  M extends Messages = Messages,
  T extends Transactions = Transactions,
>(options: Omit<JoinOptions<K, M, T>, 'signal'> = {}): RoomState<K, M, T> {
  const [state, setState] = useState<{ address: string; outcome: RoomState<K, M, T> }>()
  const [visit, setVisit] = useState(0)
  const latest = useLatest(options)
  // A function has no JSON, so a new one changes nothing here.
  const address = JSON.stringify([
    options.url,
    options.room,
    options.match,
    options.password,
    options.token,
    visit,
  ])

  useEffect(() => {
    // StrictMode's first mount is aborted before it has joined, so it leaves no ghost.
    const unmounted = new AbortController()
    const { signal } = unmounted
    const settle = (outcome: RoomState<K, M, T>): void => setState({ address, outcome })
    const latestToken = (): ReturnType<Extract<JoinOptions['token'], () => unknown>> => {
      const { token } = latest.current
      return typeof token === 'function' ? token() : token
    }
    const token = typeof latest.current.token === 'function' ? latestToken : latest.current.token
    joinRoom({ ...latest.current, token, signal }).then(
      (room) => {
        if (signal.aborted) return room.leave()
        signal.addEventListener('abort', () => {
          LEAVING.add(room)
          // Fast Refresh runs the app's own effects once more with this room, and they would throw if it had been left.
          queueMicrotask(() => room.leave())
        })
        room.on('close', (error) => {
          if (signal.aborted) return
          settle({ error })
          const rejoin = (): void => setVisit((count) => count + 1)
          if (error?.code === 'left') addEventListener('pageshow', rejoin, { once: true, signal })
        })
        settle({ room })
      },
      (error) => signal.aborted || settle({ error }),
    )
    return () => {
      unmounted.abort()
      setState(undefined)
    }
  }, [address])
  return state?.address === address ? state.outcome : JOINING
}

/** Other nodes' entities, of one kind if it is given. It renders when one comes or goes, and never for motion. */
export function useReplicas<K extends Kinds, Kind extends keyof K & string = keyof K & string>(
  room: Pick<Room<K>, 'spawn' | 'replicas'> | undefined,
  kind?: Kind,
): readonly EntityOf<K, Kind>[] {
  const all = (): unknown[] =>
    [...(room?.replicas.values() ?? NONE)].filter((each) => !kind || each.kind === kind)
  return useList(room, REPLICA_EVENTS, all, (entity) => [entity]) as EntityOf<K, Kind>[]
}

/** The other nodes. It renders when one comes or goes, or its name or link changes. */
export function usePeers(room: Pick<Room, 'peers'> | undefined): readonly Peer[] {
  const all = (): Peer[] => [...(room?.peers.values() ?? NONE)]
  return useList(room, PEER_EVENTS, all, (peer) => [peer, peer.name, peer.link, peer.linkReason, peer.silent])
}

/** An entity's fields, whoever owns it. */
export function useFields<F>(entity: Entity<string, F>): Readonly<F>
/** The same, for an entity that may not be there yet. */
export function useFields<F>(entity: Entity<string, F> | undefined): Readonly<F> | undefined
export function useFields<F>(entity: Entity<string, F> | undefined): Readonly<F> | undefined {
  return useSnapshot(entity?.room, FIELD_EVENTS, () => entity?.fields)
}

/** A room shares a name once and for good, so components that use the same name use the same state. */
const SHARED = new WeakMap<object, Map<string, SharedState<unknown>>>()

/**
 * The value of a shared state, which `room.transact` changes. The first `initial` and `reducer` for a name count.
 * With `predicted` it has every transaction that is known, and so answers a click at once.
 */
export function useShared<State, T extends Transactions = Transactions>(
  room: Pick<Room<Kinds, Messages, T>, 'share'> | undefined,
  name: string,
  initial: State,
  reducer: Reducer<State, T>,
  { predicted = false }: { predicted?: boolean } = {},
): State {
  const [first] = useState(initial)
  const [, setShared] = useState<SharedState<unknown>>()
  const latest = useLatest({ initial, reducer })
  useEffect(() => {
    if (!room || !isOpen(room)) return
    const states = SHARED.get(room) ?? new Map<string, SharedState<unknown>>()
    SHARED.set(room, states)
    if (!states.has(name)) states.set(name, room.share(name, latest.current.initial, latest.current.reducer))
    setShared(states.get(name))
  }, [room, name, latest])
  return useSnapshot(room, STATE_EVENTS, () => {
    const shared = room && SHARED.get(room)?.get(name)
    return shared ? (shared[predicted ? 'predicted' : 'value'] as State) : first
  })
}

/** The kept entities that a mounted `useEntity` holds. */
const HELD = new WeakSet<Entity>()

/**
 * An entity of this node's own, for as long as the component is mounted. The options are read once. With `keepForMs` it
 * is the one of its kind that waited for this player, if any did. A spectator gets none.
 */
export function useEntity<K extends Kinds, Kind extends keyof K & string = keyof K & string>(
  room: Pick<Room<K>, 'spawn' | 'replicas'> | undefined,
  options: SpawnOptionsOf<K, Kind> | Planar<SpawnOptionsOf<K, Kind>>,
): EntityOf<K, Kind> | undefined {
  const [entity, setEntity] = useState<Entity>()
  const latest = useLatest(options as SpawnOptions)
  /** A kept or persistent entity that the effect has just let go of. If the effect runs again at once, it takes it back. */
  const released = useRef<Entity | undefined>(undefined)
  useEffect(() => {
    const own = room as Room | undefined
    if (!own || !isOpen(own) || own.role === 'spectator') return
    const { kind = DEFAULT_KIND, keepForMs } = latest.current
    let held: Entity | undefined
    let isMounted = true

    const take = (kept: readonly Entity[]): void => {
      if (!isMounted || !isOpen(own)) return
      held =
        kept.find((each) => each.kind === kind && each.isMine && !HELD.has(each)) ?? own.spawn(latest.current)
      HELD.add(held)
      setEntity(held)
    }
    // Thrown from an updater, a bad option reaches an error boundary just as it does from the effect.
    const fail = (error: unknown): void => {
      if (isOpen(own))
        setEntity(() => {
          throw error
        })
    }
    if (released.current?.room === own) take([released.current])
    else if (keepForMs === undefined || own.playerId === own.id) take([])
    else own.reclaimed().then(take).catch(fail)

    return () => {
      isMounted = false
      setEntity(undefined)
      const last = held
      if (!last) return
      if (!last.persistent && keepForMs === undefined) return last.despawn()
      HELD.delete(last)
      released.current = last
      // By then it is known whether the room is being left too, in which case the entity must outlast this node.
      queueMicrotask(() => {
        released.current = undefined
        if (!HELD.has(last) && last.isMine && isOpen(own)) last.despawn()
      })
    }
  }, [room, latest])
  return (entity?.room === room ? entity : undefined) as EntityOf<K, Kind> | undefined
}

const REPLICA_EVENTS = ['spawn', 'despawn', 'enter', 'exit', 'owner'] as const
const PEER_EVENTS = ['join', 'leave', 'link'] as const
const FIELD_EVENTS = ['fields', 'ownFields', 'enter', 'owner'] as const
const STATE_EVENTS = ['predicted', 'state', 'reset'] as const

function useLatest<Value>(value: Value): { readonly current: Value } {
  const ref = useRef(value)
  useEffect(() => {
    ref.current = value
  })
  return ref
}

/** Renders when one of a room's events has changed what `read` returns. */
function useSnapshot<Value>(
  room: object | undefined,
  names: readonly (keyof RoomEvents)[],
  read: () => Value,
): Value {
  const subscribe = useCallback(
    (onChange: () => void) => {
      const stops = names.map((name) => (room as Listenable | undefined)?.on(name, onChange))
      return () => {
        for (const stop of stops) stop?.()
      }
    },
    [room, names],
  )
  return useSyncExternalStore(subscribe, read, read)
}

/** The list stays the same array for as long as `describe` says the same of its items. */
function useList<Item>(
  room: object | undefined,
  names: readonly (keyof RoomEvents)[],
  read: () => Item[],
  describe: (item: Item) => unknown[],
): readonly Item[] {
  const known = useRef({ list: NONE as readonly Item[], facts: [] as unknown[] })
  return useSnapshot(room, names, () => {
    const list = read()
    const facts = list.flatMap(describe)
    const before = known.current.facts
    if (facts.length !== before.length || facts.some((fact, index) => fact !== before[index]))
      known.current = { list, facts }
    return known.current.list
  })
}
