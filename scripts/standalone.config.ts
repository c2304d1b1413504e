import { resolve } from 'node:path'
import { defineConfig } from 'vite'

/** The browser library with its dependencies as one module, for a page with no bundler. */
export default defineConfig({
  resolve: {
    alias: [
      { find: /^\.\/index\.js$/, replacement: resolve('dist/browser/index.js') },
      { find: /^\.\/bindings\/three\.js$/, replacement: resolve('dist/browser/three.js') },
    ],
  },
  build: {
    lib: { entry: 'dist/peer/standalone.js', formats: ['es'], fileName: 'reckon-mesh' },
    emptyOutDir: false,
    license: { fileName: 'reckon-mesh.licenses.md' },
    rolldownOptions: { output: { minify: true } },
  },
})
