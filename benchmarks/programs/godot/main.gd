# Labels that come and go, for 400 frames.
extends Node2D

var frame = 0

func _process(_delta):
	frame += 1
	for index in range(5):
		var label = Label.new()
		label.text = "hit %d" % (frame * index)
		label.rect_position = Vector2(frame * 7 % 300, index * 40)
		add_child(label)
	for index in range(get_child_count() - 200):
		get_child(index).queue_free()
	if frame == 400:
		get_tree().quit()
