// The entry of dist/reckon-mesh.js, for a page with no bundler.
import { ReckonError } from './index.js'
import type { InspectedRoom, InspectOptions } from './inspector/options.js'

export * from './bindings/three.js'
export * from './index.js'

/** As in `reckon-mesh/inspector`, but it is fetched only now, so that a page which never opens it pays nothing. */
export function inspect(room: InspectedRoom, options?: InspectOptions): () => void {
  const url = new URL(/* @vite-ignore */ './peer/inspector/index.js', import.meta.url).href
  const opening: Promise<() => void> = import(/* @vite-ignore */ url).then(
    (loaded) => loaded.inspect(room, options),
    (cause) => {
      const message = `cannot load ${url}: copy the package's dist/peer/inspector to peer/inspector beside this file`
      throw new ReckonError('missing-dependency', message, { cause })
    },
  )
  return () => void opening.then((close) => close())
}
