import { readFileSync } from 'node:fs'
import { defineConfig } from 'vite'

/** What simple-peer requires from Node, cut down to what it uses when packets bypass its stream. */
const STAND_INS: Record<string, string> = {
  'readable-stream': readFileSync(new URL('stream.cjs', import.meta.url), 'utf8'),
  'queue-microtask': 'module.exports = (task) => queueMicrotask(task)',
  debug: 'module.exports = () => () => {}',
  // Only for the label of a channel, which a negotiated channel never sends.
  randombytes: "module.exports = () => 'state'",
  buffer: 'module.exports = {}',
}
const PREFIX = '\0stand-in:'

/** Builds the browser's simple-peer; peer/runtime/simple-peer.ts says why. */
export default defineConfig({
  plugins: [
    {
      name: 'stand-ins',
      enforce: 'pre',
      resolveId: (name) => (name in STAND_INS ? PREFIX + name : undefined),
      load: (id) => (id.startsWith(PREFIX) ? STAND_INS[id.slice(PREFIX.length)] : undefined),
    },
  ],
  build: {
    lib: { entry: 'node_modules/simple-peer/index.js', formats: ['es'], fileName: 'simple-peer' },
    outDir: 'dist/peer/runtime',
    emptyOutDir: false,
    minify: false,
    license: { fileName: 'simple-peer.licenses.md' },
  },
})
