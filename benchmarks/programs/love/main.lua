-- Sparks that fall for 1,200 frames. The arguments "leak" and "garbage" each plant a fault.
local faults, sparks, replay = {}, {}, {}
local frame, trail = 0, nil

function love.load(words)
  for _, word in ipairs(words) do faults[word] = true end
  for index = 1, 200 do sparks[index] = { x = index * 1.6, y = index % 240 } end
end

local function keep_replay()
  replay[#replay + 1] = string.rep("r", 2000) .. frame
end

local function trace_sparks()
  for _, spark in ipairs(sparks) do trail = { from = spark.y - 4, to = spark.y } end
end

function love.update()
  frame = frame + 1
  for _, spark in ipairs(sparks) do spark.y = (spark.y + 1) % 240 end
  if faults.leak then keep_replay() end
  if faults.garbage then trace_sparks() end
  if frame == 1200 then
    print(("Lua counts %d bytes"):format(collectgarbage("count") * 1024))
    love.event.quit()
  end
end

function love.draw()
  for _, spark in ipairs(sparks) do love.graphics.rectangle("fill", spark.x, spark.y, 2, 2) end
  love.graphics.print("frame " .. frame, 4, 4)
  if trail then love.graphics.line(0, trail.from, 0, trail.to) end
end
