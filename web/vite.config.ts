import { defineConfig } from "vite";

export default defineConfig({
  build: {
    // The Rust build may read these files at any moment.
    emptyOutDir: false,
    license: { fileName: "licences.md" },
    modulePreload: false,
    cssCodeSplit: false,
    // The server has one script, by design.
    chunkSizeWarningLimit: 1200,
    rolldownOptions: { output: { entryFileNames: "app.js", assetFileNames: "app[extname]" } },
  },
});
