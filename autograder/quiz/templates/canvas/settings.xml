<?xml version="1.0" encoding="UTF-8"?>
<quiz identifier="{{ quiz_id }}" xmlns="http://canvas.instructure.com/xsd/cccv1p0">
  <title>{{ lab }}: concepts</title>
  <quiz_type>assignment</quiz_type>
  <points_possible>{{ groups | length }}</points_possible>
  <allowed_attempts>1</allowed_attempts>
  <shuffle_answers>true</shuffle_answers>
  <available>false</available>
</quiz>
