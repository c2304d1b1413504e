import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vite'
import { uplotLocale } from '../scripts/uplot-locale.js'

const root = fileURLToPath(new URL('.', import.meta.url))
const pages = ['.', ...readdirSync(root)].map((folder) => join(root, folder, 'index.html')).filter(existsSync)

export default defineConfig({
  root,
  plugins: [uplotLocale()],
  // Relative, so that the demo also works behind a proxy under a path such as /game/.
  base: './',
  appType: 'mpa',
  resolve: { tsconfigPaths: true },
  build: {
    outDir: '../dist/demo',
    emptyOutDir: true,
    target: 'es2022',
    // Rapier carries its WebAssembly inline, and only the physics page loads it.
    chunkSizeWarningLimit: 5000,
    rolldownOptions: { input: pages },
  },
})
