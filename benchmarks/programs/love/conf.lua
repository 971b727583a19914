function love.conf(settings)
  settings.window.width, settings.window.height = 320, 240
  settings.window.vsync = 0
  settings.modules.audio, settings.modules.sound = false, false
end
