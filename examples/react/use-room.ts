import { useEffect, useState } from 'react'
import { type Entity, joinRoom, type Room } from 'reckon-mesh'

/** Joins while the component is mounted. StrictMode's first mount is aborted, so it leaves no ghost. */
export function useRoom(name: string): { room?: Room; error?: Error } {
  const [state, setState] = useState<{ room?: Room; error?: Error }>({})
  const [visit, setVisit] = useState(0)
  // A node leaves when its page does, so a page that the Back button brings back has to join again.
  useEffect(() => {
    const rejoin = ({ persisted }: PageTransitionEvent): void =>
      setVisit((count) => count + Number(persisted))
    addEventListener('pageshow', rejoin)
    return () => removeEventListener('pageshow', rejoin)
  }, [])
  useEffect(() => {
    const unmounted = new AbortController()
    const joining = joinRoom({ url: '/', room: name, signal: unmounted.signal })
    joining.then(
      (room) => unmounted.signal.aborted || setState({ room }),
      (error) => unmounted.signal.aborted || setState({ error }),
    )
    return () => {
      unmounted.abort()
      joining.then((room) => room.leave()).catch(() => {})
      setState({})
    }
  }, [name, visit])
  return state
}

/** The room's replicas. It renders again when one comes or goes, and never for motion. */
export function useReplicas(room: Room): Entity[] {
  const [replicas, setReplicas] = useState<Entity[]>([])
  useEffect(() => {
    const refresh = (): void => setReplicas([...room.replicas.values()])
    const subscriptions = [room.on('spawn', refresh), room.on('despawn', refresh)]
    refresh()
    return () => {
      for (const unsubscribe of subscriptions) unsubscribe()
    }
  }, [room])
  return replicas
}
