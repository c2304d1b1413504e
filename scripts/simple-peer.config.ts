import { defineConfig } from 'vite'
import { SIMPLE_PEER } from './trim/simple-peer.js'
import { trim } from './trim/trim.js'

/** Builds the browser's simple-peer; peer/runtime/simple-peer.ts says why. */
export default defineConfig({
  plugins: [trim(SIMPLE_PEER)],
  build: {
    lib: { entry: 'node_modules/simple-peer/index.js', formats: ['es'], fileName: 'simple-peer' },
    outDir: 'dist/peer/runtime',
    emptyOutDir: false,
    minify: false,
    license: { fileName: 'simple-peer.licenses.md' },
  },
})
